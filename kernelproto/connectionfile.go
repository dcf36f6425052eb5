package kernelproto

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/go-json-experiment/json"
)

const maxConnectionFileBytes = 1 << 20

// ConnectionInfo is the content of a kernel's connection file, whose format is Jupyter's.
// Key lets its holder run code in the kernel, so do not log it.
type ConnectionInfo struct {
	Transport       string `json:"transport"` // "tcp" or "ipc"
	IP              string `json:"ip"`        // for ipc, the prefix of the sockets' paths
	ShellPort       int    `json:"shell_port"`
	ControlPort     int    `json:"control_port"`
	IOPubPort       int    `json:"iopub_port"`
	HeartbeatPort   int    `json:"hb_port"`
	Key             string `json:"key"` // empty when messages are not signed
	SignatureScheme string `json:"signature_scheme"`
	CurvePublicKey  string `json:"curve_publickey"` // empty when the transport is not encrypted
	KernelName      string `json:"kernel_name"`
	Notebook        string `json:"jupyter_session"` // as it was when the kernel started
}

// ReadConnectionFile reads and checks a connection file, and fills in Jupyter's defaults.
// Its errors never hold a key.
func ReadConnectionFile(path string) (ConnectionInfo, error) {
	file, err := readConnectionFile(path)
	return file.ConnectionInfo, err
}

// wholeFile adds what must not leave this package.
type wholeFile struct {
	ConnectionInfo
	CurveSecretKey string `json:"curve_secretkey"`
}

func (f wholeFile) encrypted() bool { return f.CurvePublicKey != "" || f.CurveSecretKey != "" }

func readConnectionFile(path string) (wholeFile, error) {
	data, err := readSmallFile(path)
	if err != nil {
		return wholeFile{}, fmt.Errorf("reading the connection file: %w", err)
	}
	var file wholeFile
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file, lenient) != nil {
		return wholeFile{}, fmt.Errorf("%s is not a connection file: it is empty, half written or other JSON", path)
	}
	if err := file.complete(filepath.Dir(path)); err != nil {
		return wholeFile{}, fmt.Errorf("%s is not a usable connection file: %w", path, err)
	}
	return file, nil
}

func readSmallFile(path string) ([]byte, error) {
	// Opening a FIFO would block.
	stat, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !stat.Mode().IsRegular() || stat.Size() > maxConnectionFileBytes {
		return nil, fmt.Errorf("%s is not a small regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxConnectionFileBytes))
}

func (c *ConnectionInfo) complete(fileDir string) error {
	if c.SignatureScheme == "" {
		c.SignatureScheme = "hmac-sha256"
	}
	switch c.Transport {
	case "", "tcp":
		c.Transport = "tcp"
	case "ipc":
		if !filepath.IsAbs(c.IP) {
			c.IP = filepath.Join(fileDir, c.IP)
		}
	default:
		return fmt.Errorf("unknown transport %q", c.Transport)
	}
	for _, port := range []int{c.ShellPort, c.ControlPort, c.IOPubPort} {
		if port < 1 || port > 65535 {
			return errors.New("shell_port, control_port and iopub_port must each be from 1 to 65535")
		}
	}
	return nil
}

// Local reports whether the kernel is reached without leaving this machine.
func (c ConnectionInfo) Local() bool {
	return c.Transport == "ipc" || net.ParseIP(c.host()).IsLoopback()
}

// host turns the address that the kernel binds into one to dial.
func (c ConnectionInfo) host() string {
	switch c.IP {
	case "", "*", "0.0.0.0", "localhost":
		return "127.0.0.1"
	case "::", "[::]", "[::1]":
		return "::1"
	}
	return c.IP
}

func (c ConnectionInfo) address(port int) (network, address string) {
	if c.Transport == "ipc" {
		return "unix", c.IP + "-" + strconv.Itoa(port)
	}
	return "tcp", net.JoinHostPort(c.host(), strconv.Itoa(port))
}
