package spill

import "testing"

func TestDefaultDirAvoidsRAM(t *testing.T) {
	if !inRAM("/dev/shm") || inRAM("/var/tmp") {
		t.Skip("needs /dev/shm in RAM and /var/tmp on a disk")
	}
	for _, tmp := range []string{"/dev/shm", "/var/tmp"} {
		t.Setenv("TMPDIR", tmp)
		if dir := defaultDir(); dir != "/var/tmp" {
			t.Errorf("with TMPDIR=%s the folder is %s", tmp, dir)
		}
	}
}
