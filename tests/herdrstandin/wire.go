package herdrstandin

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// responder answers one request line. No answer closes the connection without a word.
type responder func(ctx context.Context, request []byte) []byte

// accept takes one request per connection. A half-close or one more byte cancels it.
func accept(listener net.Listener, check *checker, respond responder) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			reader := bufio.NewReader(io.LimitReader(conn, 1<<20))
			request, err := reader.ReadBytes('\n')
			if err != nil {
				return
			}
			ctx, cancel := context.WithCancel(context.Background())
			go func() {
				_, _ = reader.ReadByte()
				cancel()
			}()
			reply := respond(ctx, request)
			check.exchange(request, reply)
			_, _ = conn.Write(reply)
		}()
	}
}

// proxy runs the real server and takes over the path of its socket, so that its panes are told the usual one.
func proxy(at place, check *checker, binary string, args []string) error {
	server := exec.Command(binary, args...)
	server.Stderr = os.Stderr
	if err := server.Start(); err != nil {
		return err
	}
	if err := at.notePID(server.Process.Pid); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()
	inner, outer := at.beside("inner.sock"), at.beside("outer.sock")
	_, _ = os.Remove(inner), os.Remove(outer)
	for !listens(at.socket) { // the file alone is there a moment too early
		select {
		case err := <-exited:
			return err
		case <-time.After(time.Millisecond):
		}
	}
	listener, err := net.Listen("unix", outer)
	if err = errors.Join(err, os.Link(at.socket, inner), os.Rename(outer, at.socket)); err != nil {
		return errors.Join(err, server.Process.Kill())
	}
	go accept(listener, check, func(ctx context.Context, request []byte) []byte {
		reply, _ := exchange(ctx, inner, request)
		return reply
	})
	return <-exited
}

func listens(socket string) bool {
	conn, err := net.Dial("unix", socket)
	return err == nil && conn.Close() == nil
}

func exchange(ctx context.Context, socket string, request []byte) ([]byte, error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := conn.Write(request); err != nil {
		return nil, err
	}
	return bufio.NewReader(conn).ReadBytes('\n')
}

// checker logs what breaks the schema. A nil checker passes everything.
type checker struct {
	request, success, failure *jsonschema.Schema
	log                       string
}

func newChecker(schema, log string) (*checker, error) {
	if schema == "" {
		return nil, nil
	}
	compiler, c := jsonschema.NewCompiler(), &checker{log: log}
	for name, into := range map[string]**jsonschema.Schema{
		"request": &c.request, "success_response": &c.success, "error_response": &c.failure,
	} {
		var err error
		if *into, err = compiler.Compile(schema + "#/schemas/" + name); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *checker) exchange(request, reply []byte) {
	if c == nil {
		return
	}
	c.line(request, c.request)
	if len(reply) > 0 {
		c.line(reply, c.success)
	}
}

func (c *checker) line(line []byte, schema *jsonschema.Schema) {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(line))
	if fields, _ := value.(map[string]any); fields["error"] != nil {
		schema = c.failure
	}
	if err = errors.Join(err, schema.Validate(value)); err == nil {
		return
	}
	if log, openErr := os.OpenFile(c.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); openErr == nil {
		_, _ = fmt.Fprintf(log, "%s%.2000s\n", line, err)
		_ = log.Close()
	}
}
