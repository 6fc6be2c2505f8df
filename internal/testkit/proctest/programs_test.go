package proctest

import "testing"

func TestOnlyUsableVersionsAreAccepted(t *testing.T) {
	for _, c := range []struct {
		program, printed string
		usable           bool
	}{
		{"rclone", "rclone v1.60.1-DEV\n- os/version: debian 12.1", false},
		{"rclone", "rclone v1.66.0", true},
		{"rclone", "rclone v1.100.0", true},
		{"dovecot", "2.3.19.1 (9b53102964)", true},
		{"dovecot", "2.4.1", false},
		{"node", "", false},
		{"time", "time (GNU Time) UNKNOWN", true},
		{"time", "time: illegal option -- -", false},
	} {
		if err := requirements()[c.program].check(c.printed); (err == nil) != c.usable {
			t.Errorf("%s printing %q: got %v", c.program, c.printed, err)
		}
	}
}
