package stats

import (
	"bytes"
	"os"
	"testing"
	"time"

	"gitlatch/internal/audit/read"
	"gitlatch/internal/dev/samplelog"
)

func BenchmarkTally(b *testing.B) {
	var log bytes.Buffer
	for record := range samplelog.Records(100_000, time.Now(), 24*time.Hour) {
		log.Write(record.Line())
	}
	path := b.TempDir() + "/sample.jsonl"
	if err := os.WriteFile(path, log.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(log.Len()))
	for b.Loop() {
		tally, reader := NewTally(&read.Filter{}), read.Reader{Paths: []string{path}}
		if err := reader.Read(tally.Add); err != nil {
			b.Fatal(err)
		}
		if _, err := tally.Summarize(nil, 0); err != nil {
			b.Fatal(err)
		}
	}
}
