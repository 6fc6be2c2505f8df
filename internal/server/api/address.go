package api

// Address returns where a call came from, as Throttle counts it: an IPv4 address or
// an IPv6 network. It is empty for a call from this process.
func Address(c *Call) string {
	switch network := clientOf(c.Request, c.backend.PublicURL != nil); {
	case !network.IsValid():
		return ""
	case network.IsSingleIP():
		return network.Addr().String()
	case network.Addr().IsUnspecified():
		return "::1" // the one address in use in that network
	default:
		return network.String()
	}
}
