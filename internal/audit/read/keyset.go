package read

import "hash/maphash"

// keySet holds 64 bits for each record. Three million take about 30 MB, where a map would take
// all that stats is allowed. Its tables grow one at a time, so it is never there twice.
type keySet [256]keyTable

type keyTable struct {
	slots []uint64 // zero is free
	used  int
}

var seed = maphash.MakeSeed()

// add reports whether an id and a time are new.
func (s *keySet) add(id string, micros int64) bool {
	key := maphash.String(seed, id) ^ maphash.Comparable(seed, micros)
	table := &s[key>>56]
	if 8*table.used >= 7*len(table.slots) {
		old := table.slots
		*table = keyTable{slots: make([]uint64, len(old)+len(old)/4+64)}
		for _, key := range old {
			if key != 0 {
				table.add(key)
			}
		}
	}
	return table.add(key)
}

func (t *keyTable) add(key uint64) bool {
	at := int(uint64(uint32(key)) * uint64(len(t.slots)) >> 32)
	for t.slots[at] != 0 {
		if t.slots[at] == key {
			return false
		}
		at++
		if at == len(t.slots) {
			at = 0
		}
	}
	t.slots[at] = key
	t.used++
	return true
}
