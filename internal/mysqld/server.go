package mysqld

import (
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	_ "github.com/go-sql-driver/mysql" // registers the driver
)

const startTimeout = 2 * time.Minute

// BinlogArgs turn on in MariaDB the binary log that MySQL has by default.
var BinlogArgs = []string{"--log-bin=binlog", "--server-id=1", "--binlog-format=ROW"}

// Options adjust a server.
type Options struct {
	// Durable keeps the server's own settings and puts its data on disk, as a benchmark needs.
	Durable bool
	// Args are added to the server's command line.
	Args []string
	// Password is root's, in letters and digits. Without one, any user of the machine can connect.
	Password string
}

// Server is a server of this process's own.
type Server struct {
	Program
	// Addr is its host and port, which a restart keeps.
	Addr string

	dir      string
	args     []string
	password string
	janitor  *janitor
	process  *os.Process
	exited   chan struct{}
}

// Start sets up a new server and waits until it answers.
func Start(program Program, options Options) (*Server, error) {
	parent := ""
	if roomInMemory() && !options.Durable {
		parent = "/dev/shm"
	}
	dir, err := os.MkdirTemp(parent, "sheetsync-mysql-")
	if err != nil {
		return nil, err
	}
	s := &Server{Program: program, dir: dir, password: options.Password}
	if s.janitor, err = startJanitor(dir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	if err = s.install(options); err == nil {
		err = s.Start()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) install(options Options) error {
	// A starting server deletes temporary tables, so each needs its own place for them.
	args := []string{"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--tmpdir=" + s.dir}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	if !options.Durable {
		args = append(args, "--innodb-flush-log-at-trx-commit=0", "--sync-binlog=0", "--innodb-doublewrite=0", "--performance-schema=OFF")
		// Threads that spin, or that hand each commit to another, only waste a small machine's time. MariaDB lacks the second setting.
		args = append(args, "--innodb-sync-spin-loops=0", "--loose-innodb-log-writer-threads=OFF")
	}
	// MySQL settles this one when it makes its data directory.
	for _, arg := range options.Args {
		if strings.HasPrefix(arg, "--lower-case-table-names") {
			args = append(args, arg)
		}
	}
	if output, err := s.installer(args).CombinedOutput(); err != nil {
		return fmt.Errorf("set up %s: %w\n%s", s.Path, err, output)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.Addr = listener.Addr().String()
	args = append(args, "--bind-address=127.0.0.1", "--port="+strconv.Itoa(listener.Addr().(*net.TCPAddr).Port),
		"--socket="+filepath.Join(s.dir, "socket"), "--log-error="+s.logPath())
	if s.Flavour == MySQL {
		args = append(args, "--mysqlx=OFF")
	}
	if !options.Durable {
		// A commit must still survive a kill of the server.
		args = append(args, "--innodb-flush-log-at-trx-commit=2")
	}
	if s.password != "" {
		path := filepath.Join(s.dir, "init.sql")
		args = append(args, "--init-file="+path)
		err = os.WriteFile(path, []byte(lockRoot(s.password)), 0o600)
	}
	s.args = slices.Concat(args, options.Args)
	return errors.Join(err, listener.Close())
}

// lockRoot returns statements for the server to run before it takes connections. MariaDB has a root for each of its names.
func lockRoot(password string) (statements string) {
	hostname, _ := os.Hostname() // without one, there is no account for it
	for _, host := range []string{"localhost", "127.0.0.1", "::1", hostname} {
		statements += fmt.Sprintf("ALTER USER IF EXISTS root@'%s' IDENTIFIED BY '%s';\n", host, password)
	}
	return statements
}

func (s *Server) logPath() string { return filepath.Join(s.dir, "error.log") }

// Start starts a server that was stopped or killed, and waits until it answers.
func (s *Server) Start() error {
	command := detached(exec.Command(s.Path, s.args...))
	if err := command.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = command.Process, exited
	s.janitor.watch(strconv.Itoa(s.process.Pid))
	go func() {
		_ = command.Wait() // its log says more than its status
		s.janitor.watch("")
		close(exited)
	}()
	for deadline := time.Now().Add(startTimeout); s.Exec("DO 0") != nil; {
		select {
		case <-exited:
		case <-time.After(20 * time.Millisecond):
			if time.Now().Before(deadline) {
				continue
			}
		}
		log, _ := os.ReadFile(s.logPath())
		return fmt.Errorf("%s did not start:\n%s", s.Path, log)
	}
	return nil
}

// Stop shuts the server down cleanly, and keeps its data.
func (s *Server) Stop() { s.end(syscall.SIGTERM) }

// Kill ends the server as a crash would, and keeps its data.
func (s *Server) Kill() { s.end(syscall.SIGKILL) }

func (s *Server) end(signal os.Signal) {
	if s.process != nil {
		_ = s.process.Signal(signal) // it may have ended already
		<-s.exited
		s.process = nil
	}
}

// Close ends the server and removes its data.
func (s *Server) Close() error {
	s.Kill()
	return s.janitor.finish()
}

// DSN returns root's address for a database.
func (s *Server) DSN(database string) string {
	return strings.TrimSuffix("root:"+s.password, ":") + "@tcp(" + s.Addr + ")/" + database
}

// Exec runs statements as root, in no database.
func (s *Server) Exec(statements string) error {
	db, err := sql.Open("mysql", s.DSN("?multiStatements=true"))
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(statements)
	return err
}
