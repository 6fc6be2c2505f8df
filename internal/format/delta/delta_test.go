package delta

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"
)

func noise(seed uint64, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// edit inserts, removes, repeats or zeroes one range, and returns how many bytes are new.
func edit(random *rand.Rand, data []byte) (_ []byte, added int) {
	at := random.IntN(len(data) + 1)
	n := random.IntN(min(len(data)-at, 20_000) + 1)
	switch random.IntN(4) {
	case 0:
		return slices.Concat(data[:at], noise(random.Uint64()|1<<15, n+1), data[at:]), n + 1
	case 1:
		return slices.Concat(data[:at], data[at+n:]), 0
	case 2:
		return slices.Concat(data[at:at+n], data), 0
	}
	return slices.Concat(data[:at], make([]byte, n), data[at+n:]), n
}

func TestADeltaRebuildsTheTargetFromLittleMoreThanTheEdits(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		base := noise(seed, random.IntN(1<<random.IntN(19)))
		average := AverageFor(int64(len(base)))
		target, allowed := base, 0
		for range random.IntN(4) {
			var added int
			target, added = edit(random, target)
			allowed += added + 16*average
		}
		signed := encoded(must(Sign(iotest.HalfReader(bytes.NewReader(base)), average)))
		made := Diff(must(ReadSignature(bytes.NewReader(signed), int64(len(base)))), must(Sign(bytes.NewReader(target), average)))
		ops := must(ReadOps(bytes.NewReader(AppendOps(nil, made)), int64(len(base))))
		if _, literal := Sizes(ops); !slices.Equal(ops, made) || literal > int64(allowed) {
			t.Fatalf("seed %d: %v became %v, with %d literal bytes of %d allowed", seed, made, ops, literal, allowed)
		}
		for _, skip := range []int{0, random.IntN(len(target) + 1)} {
			rest := Skip(ops, int64(skip))
			literals := iotest.DataErrReader(Literals(rest, bytes.NewReader(target)))
			if err := iotest.TestReader(Apply(rest, bytes.NewReader(base), literals), target[skip:]); err != nil {
				t.Fatalf("seed %d, from %d: %.200v", seed, skip, err)
			}
		}
	}
}

func encoded(signature Signature) (data []byte) {
	for _, chunk := range signature {
		data = chunk.Append(data)
	}
	return data
}

func TestASimilarFileNeverChangesTheSignature(t *testing.T) {
	goOn := func(Chunk) error { return nil }
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		base := noise(seed, random.IntN(300_000))
		for range random.IntN(3) {
			base, _ = edit(random, base)
		}
		target := slices.Concat(base, noise(seed+1, random.IntN(2)*random.IntN(2000)))
		for range random.IntN(5) {
			target, _ = edit(random, target)
		}
		target = target[:len(target)-random.IntN(2)*random.IntN(len(target)+1)]
		known, late := must(Sign(bytes.NewReader(base), 512)), random.IntN(50)
		similar := func() Signature {
			if late--; late > 0 {
				return nil
			}
			return known
		}
		size := int64(len(target))
		got := must(SignSimilar(io.NewSectionReader(bytes.NewReader(target), 0, size), 512, similar, goOn))
		if !slices.Equal(got, must(Sign(bytes.NewReader(target), 512))) {
			t.Fatalf("seed %d: the signatures differ", seed)
		}
		if _, err := SignSimilar(io.NewSectionReader(bytes.NewReader(target), 0, size+1), 512, similar, goOn); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("seed %d: a source that ends early gave %v", seed, err)
		}
	}
}

func TestChunkBoundariesNeverChange(t *testing.T) {
	var lengths []int64
	for _, chunk := range must(Sign(bytes.NewReader(noise(1, 6000)), 1024)) {
		lengths = append(lengths, chunk.Length)
	}
	if want := []int64{780, 914, 859, 856, 1087, 1504}; !slices.Equal(lengths, want) {
		t.Errorf("got %#v, want %v", lengths, want)
	}
}

func TestEqualChunksAreOneCopy(t *testing.T) {
	zeros := must(Sign(bytes.NewReader(make([]byte, 1<<20)), 1024))
	if ops := Diff(zeros, zeros); !slices.Equal(ops, []Op{{Length: 1 << 20}}) {
		t.Errorf("got %d operations, want one", len(ops))
	}
}

func TestTheLargestSignatureCanBeRead(t *testing.T) {
	for size := int64(1); size <= MaxSize; size *= 2 {
		if chunks := size / int64(shortestChunk(AverageFor(size))); chunks >= maxChunks {
			t.Errorf("%d bytes may have %d chunks", size, chunks)
		}
	}
}

func TestInputThatEndsEarlyIsAnError(t *testing.T) {
	short := bytes.NewReader([]byte("abc"))
	for _, r := range []io.Reader{
		Apply([]Op{{Length: 4}}, short, nil),
		Apply([]Op{{Literal: true, Length: 4}}, nil, short),
		Literals([]Op{{Literal: true, Length: 4}}, short),
	} {
		if _, err := io.ReadAll(r); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %v", err)
		}
	}
	if _, err := Sign(io.MultiReader(bytes.NewReader(noise(1, 9000)), iotest.ErrReader(io.ErrClosedPipe)), 512); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, want the reader's error", err)
	}
}

func TestCompressionRoundTripsWithinItsLimit(t *testing.T) {
	for _, size := range []int{0, 1, 100, 3 << 20} {
		text := bytes.Repeat([]byte("a"), size)
		packed := Compress(nil, text)
		if got := must(Decompress(packed, size)); !bytes.Equal(got, text) {
			t.Errorf("%d bytes became %d", size, len(got))
		}
		if got := must(io.ReadAll(NewDecompressor(bytes.NewReader(packed)))); !bytes.Equal(got, text) {
			t.Errorf("%d bytes became %d as a stream", size, len(got))
		}
		if _, err := Decompress(packed, size/2); size > 0 && err == nil {
			t.Errorf("%d bytes fitted in half as many", size)
		}
	}
}

func FuzzDecoders(f *testing.F) {
	base := noise(1, 2000)
	signed := encoded(must(Sign(bytes.NewReader(base), 512)))
	f.Add(signed)
	ops := []Op{{Offset: 5, Length: 900}, {Literal: true, Length: 2}}
	f.Add(must(io.ReadAll(Encode(ops, bytes.NewReader(base)))))
	f.Add(must(EncodeCompressed(ops, bytes.NewReader(base))))
	f.Fuzz(func(t *testing.T, data []byte) {
		if signature, err := ReadSignature(bytes.NewReader(data), 2000); err == nil {
			if copied, literal := Sizes(Diff(signature, signature)); copied != 2000 || literal != 0 {
				t.Errorf("a signature shares %d bytes with itself", copied)
			}
		}
		ops, literals, err := Decode(bytes.NewReader(data), 2000)
		if err != nil {
			return
		}
		copied, literal := Sizes(ops)
		if n, err := io.Copy(io.Discard, Apply(ops, bytes.NewReader(base), literals)); err == nil && n != copied+literal {
			t.Errorf("%v gave %d bytes", ops, n)
		}
	})
}
