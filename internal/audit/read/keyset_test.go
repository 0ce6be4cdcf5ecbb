package read

import (
	"strconv"
	"testing"
)

func TestKeySetForgetsNothingAsItGrows(t *testing.T) {
	var set keySet
	for _, isNew := range []bool{true, false} {
		for i := range 200_000 {
			if set.add(strconv.Itoa(i/2), int64(i%2)) != isNew {
				t.Fatalf("key %d: want new to be %t", i, isNew)
			}
		}
	}
}
