package seal

import (
	"math/rand/v2"
	"testing"
)

func TestShortDamageIsCorrectedAndLongDamageNoticed(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for range 300 {
		var good page
		_, _ = source.Read(good[:random.IntN(pageSize)])
		offset := int64(random.IntN(1000)) * pageSize
		good.stamp(offset)
		if good.intact(offset + pageSize) {
			t.Fatal("a page is intact in another's place")
		}
		bad, length := good, 1+random.IntN(2*wordSize)
		start := random.IntN(dataSize + wordSize - length + 1)
		for i := range length {
			bad[start+i] ^= byte(1 + random.IntN(255))
		}
		if bad.intact(offset) {
			t.Fatalf("%d changed bytes at %d went unnoticed", length, start)
		}
		if corrected := bad.correct(offset); corrected != (length <= wordSize) || corrected && bad != good {
			t.Fatalf("%d changed bytes at %d: corrected is %v", length, start, corrected)
		}
	}
}
