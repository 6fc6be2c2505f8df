package tagging

type Owner struct{ Kind string }
