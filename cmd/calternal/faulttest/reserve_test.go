//go:build linux

package faulttest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// inNamespace is set for a test that has been started again in a mount namespace of its own.
const inNamespace = "FAULTTEST_NAMESPACE"

// onSmallDisk runs test with the data folder on a tmpfs of this many MiB. The mount is made by a
// child process in a namespace of its own, so it needs no privilege and cannot be left behind.
func onSmallDisk(t *testing.T, mebibytes int, test func(machine)) {
	if os.Getenv(inNamespace) != "" {
		m := newMachine(t)
		check(t, os.Mkdir(m.Path("data"), 0o700))
		if err := syscall.Mount("tmpfs", m.Path("data"), "tmpfs", 0, fmt.Sprintf("size=%dm", mebibytes)); err != nil {
			t.Skip(err)
		}
		t.Cleanup(func() { check(t, syscall.Unmount(m.Path("data"), syscall.MNT_DETACH)) })
		test(m)
		return
	}
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), inNamespace+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || strings.Contains(string(out), "--- SKIP") {
		t.Skipf("this system does not let a test mount a tmpfs: %v\n%s", err, out)
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// fill takes all that is left of the disk, as another program might.
func (m machine) fill() {
	file, err := os.OpenFile(m.Path("data/other-program"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	check(m.T, err)
	defer file.Close()
	for err == nil {
		_, err = file.Write(make([]byte, 4096))
	}
	if !errors.Is(err, syscall.ENOSPC) {
		m.Fatal(err)
	}
}

func TestWhatCannotFitIsRefusedAtTheStart(t *testing.T) {
	onSmallDisk(t, 24, func(m machine) {
		c := &apiClient{machine: m, server: m.Serve()}
		c.owner = c.run("--local data token create --name owner --jq .token")
		client := m.clientOf(c.server, "--scope data --scope account")
		m.Write("30", string(content(1, 30<<20)))
		m.Write("12", string(content(2, 12<<20)))
		client.wantFailure("put 30 30", 6, "there is room for", "rm --permanent")
		if parts, _ := os.ReadDir(m.Path("data/uploads")); len(parts) > 0 {
			t.Errorf("a refused upload left %v", parts)
		}
		// An upload that gives no length at first is refused once its bytes are announced.
		check(t, c.tus("POST /api/v1/uploads", nil, "Upload-Defer-Length", "1", "Upload-Metadata", "path bGF0ZXI="))
		later := " /api/v1/uploads/" + client.run("action uploads list --jq .items[0].id")
		if err := c.tus("PATCH"+later, []byte("first"), "Upload-Offset", "0", "Upload-Length", fmt.Sprint(30<<20)); !strings.Contains(fmt.Sprint(err), "there is room for") {
			t.Errorf("a length that came later got %v", err)
		}
		check(t, c.tus("DELETE"+later, nil))
		check(t, c.upload("promised", 12<<20, content(3, 1<<20)))
		client.wantFailure("put 12 12", 6, "there is room for", "uploads list")
		check(t, c.tus("DELETE /api/v1/uploads/"+client.run("action uploads list --jq .items[0].id"), nil))
		client.run("put 12 12")
	})
}

func TestADiskThatAnotherProgramFilledCanBeReadAndFreed(t *testing.T) {
	onSmallDisk(t, 24, func(m machine) {
		m.Write("video", string(content(1, 6<<20)))
		m.run("--local data put video video")
		m.run("--local data put video other")
		m.run("--local data action notes create --title Plan --body Beans --confirm")
		m.fill()
		if body := m.run("--local data action notes list --jq .items[].title"); body != "Plan" {
			t.Errorf("the Notes are %q", body)
		}
		m.fill()
		c := &apiClient{machine: m, server: m.Serve()}
		m.fill()
		client := m.clientOf(c.server, "--scope data --scope account")
		client.wantFailure("mkdir Videos", 6, "is full", "rm --permanent")
		for _, name := range []string{"video", "other"} {
			client.run("rm " + name)
			client.run("rm --permanent --confirm " + name)
		}
		// The server frees the bytes in the background.
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
			if _, stderr, code := client.Try(client.Command("mkdir", "Videos")); code == 0 {
				break
			} else if time.Now().After(deadline) {
				t.Fatal(stderr)
			}
		}
		m.Kill(c.server)

		c.server = m.Serve()
		c.owner = c.run("--local data token create --name owner --jq .token")
		client = m.clientOf(c.server, "--scope data --scope account")
		check(t, c.upload("unfinished", 2<<20, content(2, 1<<20)))
		m.fill()
		check(t, c.tus("DELETE /api/v1/uploads/"+client.run("action uploads list --jq .items[0].id"), nil))
	})
}

func TestADiskThatNotesFilledTakesMoreOnceSomeAreRemoved(t *testing.T) {
	onSmallDisk(t, 8, func(m machine) {
		c := &apiClient{machine: m, server: m.Serve()}
		c.owner = c.run("--local data token create --name owner --jq .token")
		create := func(n int) error {
			return c.try("POST /api/v1/notes", fmt.Sprintf(`{"title": "%d", "folder": "Many", "body": "%x"}`, n, content(n, 20<<10)))
		}
		var err error
		for n := 0; err == nil; n++ {
			err = create(n)
		}
		if !strings.Contains(err.Error(), "storage_full") {
			t.Fatal(err)
		}
		m.Kill(c.server)
		m.run("--local data rm -r Many")
		m.run("--local data rm -r --permanent --confirm Many")
		c.server = m.Serve()
		for n := range 20 {
			check(t, create(n))
		}
	})
}

func TestARevisionThatFitsOnlyOnceIsStored(t *testing.T) {
	onSmallDisk(t, 24, func(m machine) {
		client := m.clientOf(m.Serve(), "--scope data")
		first := content(1, 6<<20)
		second := append(first[:2<<20:2<<20], content(2, 8<<20)...)
		m.Write("file", string(first))
		client.run("put file file")
		m.Write("file", string(second))
		client.run("put file file --confirm")
		client.run("get file copy")
		m.wantFile("copy", second)
	})
}
