package launch

import (
	"crypto/ecdh"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/uuid/v5"
	ps "github.com/shirou/gopsutil/v4/process"

	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/state/formats"
)

// A kernel binds its ports long after they are chosen. These lie below the ranges from which systems
// hand out ports, so no connection takes one meanwhile. We hold the last of each block, as a lock on it.
const (
	firstPort  = 20000
	portBlocks = 1600
	blockSize  = 6
)

var channels = []string{"shell_port", "control_port", "iopub_port", "stdin_port", "hb_port"}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// reservePorts returns the first port of a free block, and the lock on it.
func reservePorts() (first int, lock net.Listener, err error) {
	for range 100 {
		first = firstPort + mathrand.IntN(portBlocks)*blockSize
		if lock, err = net.Listen("tcp", loopback(first+len(channels))); err != nil {
			continue
		}
		for i := 0; i < len(channels) && err == nil; i++ {
			var trial net.Listener
			if trial, err = net.Listen("tcp", loopback(first+i)); err == nil {
				err = trial.Close()
			}
		}
		if err == nil {
			return first, lock, nil
		}
		_ = lock.Close()
	}
	return 0, nil, fmt.Errorf("no free ports on loopback: %w", err)
}

// connectionJSON returns a connection file with new keys.
func connectionJSON(spec Spec, notebook string, first int) ([]byte, error) {
	file := map[string]any{
		"transport": "tcp", "ip": "127.0.0.1", "signature_scheme": "hmac-sha256", "key": rand.Text(),
		"kernel_name": spec.Name, "jupyter_session": notebook,
	}
	for i, channel := range channels {
		file[channel] = first + i
	}
	if spec.Encrypted {
		secret, err := ecdh.X25519().GenerateKey(rand.Reader)
		if err != nil {
			return nil, err
		}
		file["curve_publickey"], file["curve_secretkey"] = z85(secret.PublicKey().Bytes()), z85(secret.Bytes())
	}
	return json.Marshal(file, formats.Lenient)
}

// z85 follows https://rfc.zeromq.org/spec/32/.
func z85(key []byte) string {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	var text []byte
	for ; len(key) >= 4; key = key[4:] {
		for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
			text = append(text, alphabet[binary.BigEndian.Uint32(key)/unit%85])
		}
	}
	return string(text)
}

// machine tells our process ids from those of another host or container that shares the directory.
var machine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fmt.Sprintf("%.3x", sha256.Sum256([]byte(host+namespace)))
})

// Owner returns the process of the kerneltap that started a connection file's kernel, if one did on this machine.
func Owner(connectionFile string) (pid int, owned bool) {
	match := wire.OwnedName.FindStringSubmatch(connectionFile)
	if match == nil || match[1] != machine() {
		return 0, false
	}
	pid, _ = strconv.Atoi(match[2])
	return pid, true
}

// newConnectionPath names a file in Jupyter's runtime directory. It first removes those whose
// owner died with nothing left to clean up, as in a power cut.
func newConnectionPath(private bool) (string, error) {
	dirs := discovery.RuntimeDirs()
	if len(dirs) == 0 {
		return "", errors.New("there is no runtime directory: set JUPYTER_RUNTIME_DIR")
	}
	entries, _ := os.ReadDir(dirs[0])
	for _, entry := range entries {
		if pid, owned := Owner(entry.Name()); owned {
			if alive, err := ps.PidExists(int32(pid)); err == nil && !alive {
				_ = os.Remove(filepath.Join(dirs[0], entry.Name()))
			}
		}
	}
	prefix := "kernel-"
	if private {
		prefix = wire.PrivatePrefix
	}
	name := fmt.Sprintf("%s%.8s-kt%s-%d.json", prefix, uuid.Must(uuid.NewV4()).String(), machine(), os.Getpid())
	return filepath.Join(dirs[0], name), os.MkdirAll(dirs[0], 0o700)
}
