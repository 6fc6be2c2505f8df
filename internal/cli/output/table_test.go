package output

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

func TestOnlyAWideItemIsReducedToIdentifyingFields(t *testing.T) {
	fields := `"title":"Plan","state":{},"id":1`
	if got := identifyingFields(gjson.Parse("{" + fields + "}")); got != nil {
		t.Errorf("a narrow item gave %q", got)
	}
	for i := range manyFields {
		fields += fmt.Sprintf(`,"url%d":""`, i)
	}
	if got := identifyingFields(gjson.Parse("{" + fields + "}")); !slices.Equal(got, []string{"id", "title"}) {
		t.Errorf("a wide item gave %q", got)
	}
}
