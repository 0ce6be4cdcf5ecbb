// Command generate prints a made-up log that ends now.
package main

import (
	"bufio"
	"flag"
	"log"
	"os"
	"time"

	"gitlatch/internal/dev/samplelog"
)

func main() {
	n := flag.Int("n", 1000, "how many records")
	span := flag.Duration("span", 24*time.Hour, "how long ago the first one is")
	flag.Parse()
	out := bufio.NewWriterSize(os.Stdout, 1<<20)
	for record := range samplelog.Records(*n, time.Now().Add(-*span), *span) {
		_, _ = out.Write(record.Line()) // Flush reports the error
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
