package git

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
)

// Object is what a name leads to. Its ID is empty if there is no such object.
type Object struct {
	ID, Kind string
	Content  string
}

// batch is one git that reads any number of objects.
type batch struct {
	query   *Query
	names   *io.PipeWriter
	answers *bufio.Reader
}

// Read returns the object that a name such as COMMIT:PATH leads to, with at most limit bytes of its content.
func (g Client) Read(name string, limit int64) (Object, error) {
	if strings.Contains(name, "\n") {
		return Object{}, nil
	}
	b := g.Answers.batches[g.key()]
	if b == nil {
		input, names := io.Pipe()
		b = &batch{query: g.Feed(input, "cat-file", "--batch"), names: names}
		b.answers = bufio.NewReader(b.query)
		remember(&g.Answers.batches, g.key(), b)
	}
	go func() { _, _ = io.WriteString(b.names, name+"\n") }() // a git that has stopped reading shows in its answer
	header, err := b.answers.ReadString('\n')
	if err == nil && (strings.HasSuffix(header, " missing\n") || strings.HasSuffix(header, " submodule\n")) {
		return Object{}, nil
	}
	var object Object
	var size int64
	if err == nil {
		_, err = fmt.Sscan(header, &object.ID, &object.Kind, &size)
	}
	var content strings.Builder
	if err == nil {
		_, err = io.CopyN(&content, b.answers, min(size, limit))
	}
	if err == nil {
		_, err = io.CopyN(io.Discard, b.answers, size-min(size, limit)+1)
	}
	if err != nil {
		return Object{}, cmp.Or(b.close(), err)
	}
	object.Content = content.String()
	return object, nil
}

func (b *batch) close() error {
	_ = b.names.Close()
	return b.query.Close()
}
