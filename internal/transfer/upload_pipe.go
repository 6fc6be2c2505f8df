package transfer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/calternal/calternal/internal/failure"
)

// pipeBlockBytes is how much of a pipe is held until the server has it. One
// block is read while another is sent.
const pipeBlockBytes = 3 << 20

// pipeBlock is the bytes of a pipe from start on.
type pipeBlock struct {
	data  []byte
	start int64
	// err is io.EOF for the last block.
	err error
}

func (b pipeBlock) ReadAt(p []byte, offset int64) (int, error) {
	return copy(p, b.data[offset-b.start:]), nil
}

// readBlocks reads in the background, since a read of a pipe cannot be
// interrupted. Receiving a block gives up the one before it.
func readBlocks(ctx context.Context, pipe io.Reader) <-chan pipeBlock {
	blocks := make(chan pipeBlock)
	go func() {
		buffer, spare := make([]byte, pipeBlockBytes), make([]byte, pipeBlockBytes)
		for block := (pipeBlock{}); block.err == nil; buffer, spare = spare, buffer {
			block.start += int64(len(block.data))
			// io.ReadFull would let a source's own ErrUnexpectedEOF pass for its end.
			filled := 0
			for filled < len(buffer) && block.err == nil {
				var n int
				n, block.err = pipe.Read(buffer[filled:])
				filled += n
			}
			block.data = buffer[:filled]
			select {
			case blocks <- block:
			case <-ctx.Done():
				return
			}
		}
	}()
	return blocks
}

// sendPipe uploads all that pipe gives. It takes its path only at the pipe's end.
func (u *uploader) sendPipe(ctx context.Context, item Upload, pipe io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t := &tusUpload{uploader: u, item: item}
	err := t.create(ctx, unknownLength, time.Time{})
	if err == nil {
		err = t.sendBlocks(ctx, readBlocks(ctx, pipe))
	}
	// A pipe cannot be resumed, so its bytes would only use up the space that is short.
	if t.id != "" && replyStatus(err) == http.StatusInsufficientStorage {
		t.discard(ctx)
	}
	if err != nil && !t.finalSent {
		err = cmp.Or(ctx.Err(), err)
	}
	item.Size = t.offset
	outcome := item.outcome(err)
	if err == nil && item.Replaces != "" && t.etag == item.Replaces {
		outcome.Status = Unchanged
	}
	return u.finishItem(ctx, outcome)
}

func (t *tusUpload) sendBlocks(ctx context.Context, blocks <-chan pipeBlock) error {
	for !t.done {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case block := <-blocks:
			last := errors.Is(block.err, io.EOF)
			if block.err != nil && !last {
				t.discard(ctx)
				return failure.New(failure.Failed, "cannot read the input, so nothing was stored: %w", block.err)
			}
			span := tusSpan{ReaderAt: block, end: block.start + int64(len(block.data)), last: last}
			if err := t.send(ctx, span); err != nil {
				return err
			}
		}
	}
	return nil
}
