package rawjson

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestEditsKeepOrderAndDigits(t *testing.T) {
	o := Members(gjson.Parse(`{"z":9007199254740993,"b":1,"gone":null,"a":1.50}`))
	o.Set("b", Array("2", Quote("<\xff>")))
	o.Remove("gone")
	o.Add("absent", o.Get("absent").Raw)
	o.Set(`"new"`, Strings(nil))
	const want = `{"z":9007199254740993,"b":[2,"<` + "\uFFFD" + `>"],"a":1.50,"\"new\"":[]}`
	if got := o.String(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
