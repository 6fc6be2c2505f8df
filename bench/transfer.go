package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"strconv"

	"github.com/dustin/go-humanize"
)

const (
	largeRuns   = 5
	transferMiB = 40 // the most memory that a transfer may take
)

// largeTransfers measures one file of 1 GiB, each way.
func largeTransfers(ctx context.Context, b *bench) ([]row, error) { return b.largeFile(ctx, 1<<30) }

func (b *bench) largeFile(ctx context.Context, size int64) ([]row, error) {
	if _, _, err := b.run(ctx, node(`require("tus-js-client")`)); err != nil {
		return nil, fmt.Errorf("run 'npm install tus-js-client@4.3.1' and set NODE_PATH to its node_modules: %w", err)
	}
	p, err := b.newPayload(1, size)
	if err != nil {
		return nil, err
	}
	s, err := b.serveHomeWith(ctx, p)
	if err != nil {
		return nil, err
	}
	var (
		put, localPut = b.upload(p, 0, b.put(p)), b.localPut(p)
		get, localGet = b.get(p, s), b.localGet(p, s)

		tus     = b.upload(p, 0, func(s *remote) *command { return tusUpload(p, s) })
		curlPut = b.upload(p, 0, func(s *remote) *command { return curlUpload(p, s) })
		output  = intoFolder(p, b.homes, func(path string) *command {
			return s.signIn(b.calternal("", "action", "files", "download", payloadName, "--output", path))
		})
		curlGet = intoFolder(p, b.homes, func(path string) *command {
			return curl(s, "/api/v1/files/content/"+payloadName, "--output", path)
		})
	)
	if err = b.touchMemory(3 * size); err == nil {
		err = b.measureSlow(ctx, largeRuns, put, localPut, get, localGet, tus, curlPut, output, curlGet)
	}
	s.stop()
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(s.dir); err != nil {
		return nil, err
	}
	hugePut, hugeGet, err := b.hugeFile(ctx, p)
	if err != nil {
		return nil, err
	}

	large, huge := humanize.IBytes(uint64(size)), humanize.IBytes(uint64(p.size))
	return []row{
		within("`put`, "+large, put, "tus-js-client", tus, 0.65),
		noTarget("`put`, "+large, put, "curl", curlPut),
		within("`get`, "+large, get, "curl", curlGet, 1.15),
		within("`--output`, "+large, output, "curl", curlGet, 1.15),
		noTarget("`--local put`, "+large, localPut, "served", put),
		noTarget("`--local get`, "+large, localGet, "served", get),
		memoryWithin("`put`, "+large, put, "tus-js-client", tus, transferMiB),
		memoryWithin("`get`, "+large, get, "curl", curlGet, transferMiB),
		memoryWithin("`--output`, "+large, output, "curl", curlGet, transferMiB),
		memoryWithin("`put`, "+huge, hugePut, large, put, transferMiB),
		memoryWithin("`get`, "+huge, hugeGet, large, get, transferMiB),
		memoryWithin("`--local put`, "+large, localPut, "served", put, transferMiB),
		memoryWithin("`--local get`, "+large, localGet, "served", get, transferMiB),
	}, nil
}

// hugeFile grows the payload to just over four times its size, which for 1 GiB is past what
// 32 bits can count, and moves it once each way for the peak memory.
func (b *bench) hugeFile(ctx context.Context, p *payload) (put, get *command, err error) {
	if err := p.grow(4*p.size + 1); err != nil {
		return nil, nil, err
	}
	s, err := b.serveNewHome(ctx, 0)
	if err != nil {
		return nil, nil, err
	}
	defer s.stop()
	put, get = b.put(p)(s), b.get(p, s)
	for _, c := range []*command{put, get} {
		if _, err := b.measureMemory(ctx, c); err != nil {
			return nil, nil, err
		}
	}
	return put, get, os.RemoveAll(s.dir)
}

func node(script string, args ...string) *command {
	return &command{args: append([]string{"node", "--eval", script, "--"}, args...), env: []string{"NODE_PATH=" + os.Getenv("NODE_PATH")}}
}

// tusUpload leaves every option of tus-js-client at its default.
func tusUpload(p *payload, s *remote) *command {
	return node(`
		const [file, endpoint, token, path] = process.argv.slice(1);
		new (require("tus-js-client").Upload)(require("fs").createReadStream(file), {
			endpoint,
			headers: {Authorization: "Bearer " + token},
			metadata: {path},
			onError: error => { throw error },
		}).start();`, p.path, s.url+"/api/v1/uploads", s.token, payloadName)
}

// curlUpload is the least that an upload can cost: one request, unverified and not resumable.
func curlUpload(p *payload, s *remote) *command {
	return curl(s, "/api/v1/uploads", "--request", "POST", "--upload-file", p.path,
		"--header", "Tus-Resumable: 1.0.0",
		"--header", "Content-Type: application/offset+octet-stream",
		"--header", "Upload-Length: "+strconv.FormatInt(p.size, 10),
		"--header", "Upload-Metadata: path "+base64.StdEncoding.EncodeToString([]byte(payloadName)))
}

func curl(s *remote, route string, args ...string) *command {
	return &command{args: append([]string{"curl", "--silent", "--show-error", "--fail", "--header", s.authorization(), s.url + route}, args...)}
}
