package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// timedRounds is how often each query is timed, after one round that warms the engine.
const timedRounds = 3

// peerScript repeats each query after the set-up.
func peerScript(setup string, queries []string) string {
	script := setup
	for _, query := range queries {
		script += strings.Repeat(query+";\n", 1+timedRounds)
	}
	return script
}

// medians reads the times that a peer printed for a peerScript, and gives each query's median in milliseconds.
func medians(printed []byte, seconds *regexp.Regexp, queries int) ([]float64, error) {
	matches := seconds.FindAllSubmatch(printed, -1)
	if len(matches) < queries*(1+timedRounds) {
		return nil, fmt.Errorf("the peer timed only %d statements:\n%s", len(matches), printed[max(len(printed)-2000, 0):])
	}
	var result []float64
	for rounds := range slices.Chunk(matches[len(matches)-queries*(1+timedRounds):], 1+timedRounds) {
		var times []float64
		for _, match := range rounds[1:] {
			taken, err := strconv.ParseFloat(string(match[1]), 64)
			if err != nil {
				return nil, err
			}
			times = append(times, taken*1000)
		}
		slices.Sort(times)
		result = append(result, times[timedRounds/2])
	}
	return result, nil
}

// runScriptFile runs a peer's command with -f and a script, and returns all that it printed.
func (l *lab) runScriptFile(script, program string, args ...string) ([]byte, error) {
	file := filepath.Join(l.scratch, "peer.hql")
	if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
		return nil, err
	}
	printed, err := exec.Command(program, append(args, "-f", file)...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", program, err, printed[max(len(printed)-2000, 0):])
	}
	return printed, nil
}

// warmSpark times queries on one Spark server, in milliseconds.
func (l *lab) warmSpark(setup string, queries []string) (millis []float64, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	listener.Close()
	if _, err := output("", tool("real-hs2"), "start", port); err != nil {
		return nil, err
	}
	defer func() {
		_, stopped := output("", tool("real-hs2"), "stop", port)
		err = errors.Join(err, stopped)
	}()
	printed, err := l.runScriptFile(peerScript(setup, queries), tool("real-hs2"), "beeline", "-u", "jdbc:hive2://127.0.0.1:"+port+"/default", "--outputformat=tsv2")
	if err != nil {
		return nil, err
	}
	return medians(printed, regexp.MustCompile(`(?:selected|affected) \(([\d.]+) seconds\)`), len(queries))
}

// warmHive times queries in one Hive process, in milliseconds. It has the full JIT and more memory
// than tools/real-hive, which is tuned for starting quickly.
func (l *lab) warmHive(setup string, queries []string) ([]float64, error) {
	jars, jarsErr := output("", tool("real-hive"), "--jars")
	classpath, err := output("", tool("real-hive"), "--classpath")
	if err = errors.Join(jarsErr, err); err != nil {
		return nil, err
	}
	setup = "SET hive.mapred.mode=nonstrict; SET mapreduce.task.io.sort.mb=100; SET hive.session.silent=false;\n" + setup
	printed, err := l.runScriptFile(peerScript(setup, queries), filepath.Join(strings.TrimSpace(string(jars)), "jdk8", "bin", "java"),
		"-Xmx4g", "-Duser.timezone=UTC", "-Djava.io.tmpdir="+l.scratch, "-Dderby.stream.error.file="+filepath.Join(l.scratch, "derby.log"),
		"-cp", strings.TrimSpace(string(classpath)), "RealHive")
	if err != nil {
		return nil, err
	}
	return medians(printed, regexp.MustCompile(`Time taken: ([\d.]+) seconds`), len(queries))
}
