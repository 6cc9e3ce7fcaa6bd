package shop

import "testing"

func TestTotal(t *testing.T) {
	if got := Total(4, 5); got != "$20" {
		t.Fatal(got)
	}
}
