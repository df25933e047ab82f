package suggest

import "testing"

func TestHint(t *testing.T) {
	known := []string{"day", "needs", "retries", "x"}
	for wrong, want := range map[string]string{"dya": "day", "need": "needs", "RETRIES": "retries", "retrys": "retries", "tag": "", "y": "", "schedule": ""} {
		if want != "" {
			want = `; did you mean "` + want + `"?`
		}
		if got := Hint(wrong, known); got != want {
			t.Errorf("%s: got %q, want %q", wrong, got, want)
		}
	}
}
