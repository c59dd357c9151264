package shell

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"path"
	"slices"

	"superagent/internal/core"
	"superagent/internal/machine"
	"superagent/internal/text"
)

// upload writes a file on a machine from its start.
type upload struct {
	ctx context.Context
	m   machine.Machine
	op  machine.FileOp
}

func (u *upload) Write(p []byte) (n int, err error) {
	for n < len(p) || u.op.Offset == 0 {
		u.op.Data = p[n:min(n+machine.MaxChunk, len(p))]
		if _, err := u.m.File(u.ctx, u.op); err != nil || len(p) == 0 {
			return n, err
		}
		n += len(u.op.Data)
		u.op.Offset += int64(len(u.op.Data))
	}
	return n, nil
}

func newUpload(ctx context.Context, m machine.Machine, t machine.Task, path string) *upload {
	return &upload{ctx, m, machine.FileOp{Task: t, Verb: machine.Write, Path: path}}
}

// NewUpload streams a file to a machine. The caller flushes it, which also reports any earlier fault.
func NewUpload(ctx context.Context, m machine.Machine, t machine.Task, path string) *bufio.Writer {
	return bufio.NewWriterSize(newUpload(ctx, m, t, path), machine.MaxChunk)
}

// Put writes a file of any size on a machine.
func Put(ctx context.Context, m machine.Machine, t machine.Task, path string, data []byte) error {
	_, err := newUpload(ctx, m, t, path).Write(data)
	return err
}

// Get reads a whole file from a machine, up to the size of an attachment.
func Get(ctx context.Context, m machine.Machine, t machine.Task, path string) (data []byte, err error) {
	for {
		part, err := m.File(ctx,
			machine.FileOp{Task: t, Verb: machine.ReadBytes, Path: path, Offset: int64(len(data)), Limit: machine.MaxChunk})
		if err != nil {
			return nil, err
		}
		if part.Size > core.MaxFile {
			return nil, fmt.Errorf("%s has %d bytes, and the limit is %d", path, part.Size, core.MaxFile)
		}
		data = append(slices.Grow(data, max(int(part.Size)-len(data), 0)), part.Data...)
		if len(part.Data) == 0 || int64(len(data)) >= part.Size {
			return data, nil
		}
	}
}

// AsFile gives what was read at a path the name and the type of an attachment.
func AsFile(at string, data []byte) core.File {
	return core.File{
		Name: text.Valid(path.Base(at)),
		Type: cmp.Or(mime.TypeByExtension(path.Ext(at)), http.DetectContentType(data)),
		Data: append([]byte{}, data...), // an empty file has content too
	}
}
