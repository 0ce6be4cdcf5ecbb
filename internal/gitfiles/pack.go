package gitfiles

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"io"
	"math"
	"os"
	"sort"
	"strings"

	"gitlatch/internal/files"
)

// The formats are those of gitformat-pack(5). go-git reads them too, but linking it adds a
// quarter to the start of every call, and it loads each index whole.

// pack is an open pack with its index.
type pack struct{ index, data *os.File }

// packed returns an object's content from the first pack that has it.
func (s *store) packed(id []byte) ([]byte, error) {
	if s.packs == nil {
		s.packs = openPacks(s.dir + "/pack/")
	}
	for _, pack := range s.packs {
		if offset := locate(pack.index, id); offset > 0 {
			return s.unpack(pack.data, offset, 0)
		}
	}
	return nil, errUnusual
}

// openPacks leaves the files to be closed by exec, or by the collector.
func openPacks(dir string) []pack {
	const most = 64 // git gc starts at 50
	packs := []pack{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name, isIndex := strings.CutSuffix(dir+entry.Name(), ".idx"); isIndex && len(packs) < most {
			index, _, errIndex := files.Open(name+".idx", os.O_RDONLY, 0)
			if data, _, err := files.Open(name+".pack", os.O_RDONLY, 0); cmp.Or(errIndex, err) == nil {
				packs = append(packs, pack{index, data})
			}
		}
	}
	return packs
}

// locate returns an object's offset from an index of version 2, or 0.
func locate(index io.ReaderAt, id []byte) int64 {
	var field [sha1.Size]byte
	at := func(offset int) []byte {
		_, _ = index.ReadAt(field[:], int64(offset)) // a wrong place shows in the object's hash
		return field[:]
	}
	number := func(offset int) int { return int(binary.BigEndian.Uint32(at(offset))) }
	const fanOut, ids, large = 8, 8 + 256*4, 1 << 31
	first, end, count := 0, number(fanOut+4*int(id[0])), number(ids-4)
	if id[0] > 0 {
		first = number(fanOut + 4*int(id[0]-1))
	}
	n, found := sort.Find(max(0, end-first), func(i int) int { return bytes.Compare(id, at(ids+(first+i)*sha1.Size)) })
	if !found {
		return 0
	}
	offsets := ids + count*(sha1.Size+4)
	offset := number(offsets + 4*(first+n))
	if offset >= large {
		return int64(binary.BigEndian.Uint64(at(offsets + 4*count + 8*(offset-large))))
	}
	return int64(offset)
}

// unpack follows the deltas that name their base by its distance, as git writes them.
func (s *store) unpack(pack io.ReaderAt, offset int64, depth int) ([]byte, error) {
	const maxDepth, distanceDelta, more = 50, 6, 0x80
	s.buffer.Reset(io.NewSectionReader(pack, offset, math.MaxInt64-offset))
	c, err := s.buffer.ReadByte()
	kind := c >> 4 & 7
	for err == nil && c&more != 0 { // the size
		c, err = s.buffer.ReadByte()
	}
	if kind != distanceDelta {
		return s.inflate()
	}
	distance := int64(-1)
	for c = more; err == nil && c&more != 0; {
		c, err = s.buffer.ReadByte()
		distance = (distance+1)<<7 | int64(c&^more)
	}
	delta, err := s.inflate()
	if err != nil || distance <= 0 || distance >= offset || depth == maxDepth {
		return nil, errUnusual
	}
	base, err := s.unpack(pack, offset-distance, depth+1)
	if err != nil {
		return nil, err
	}
	return patch(base, delta)
}

// patch applies a delta: two sizes, then instructions that insert bytes or copy them from the base.
func patch(base, delta []byte) ([]byte, error) {
	steps, result := bytes.NewBuffer(delta), make([]byte, 0, len(base))
	for range 2 {
		if _, err := binary.ReadUvarint(steps); err != nil {
			return nil, err
		}
	}
	for steps.Len() > 0 && len(result) < maxSize {
		step, _ := steps.ReadByte()
		if step < 0x80 {
			result = append(result, steps.Next(int(step))...)
			continue
		}
		var operands [8]byte // four of the offset and three of the length; the step's bits say which are not 0
		for i := range 7 {
			if step>>i&1 != 0 {
				operands[i], _ = steps.ReadByte()
			}
		}
		from, length := int(binary.LittleEndian.Uint32(operands[:])), cmp.Or(int(binary.LittleEndian.Uint32(operands[4:])), 1<<16)
		if from+length > len(base) {
			return nil, errUnusual
		}
		result = append(result, base[from:from+length]...)
	}
	return result, nil
}
