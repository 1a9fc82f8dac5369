package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/spillway/spillway"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func invoke(ctx context.Context, stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := run(ctx, args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// check takes the exact standard output, and a pattern for all of standard error.
func (o outcome) check(t *testing.T, status int, stdout, stderr string) {
	t.Helper()
	if o.status != status || o.stdout != stdout || !regexp.MustCompile("^"+stderr+"$").MatchString(o.stderr) {
		t.Errorf("got  %d %q %q\nwant %d %q %q", o.status, o.stdout, o.stderr, status, stdout, stderr)
	}
}

func TestFormats(t *testing.T) {
	const values = `SELECT 'a,"b"' AS "s,t", '' AS e, NULL AS n, 1.50 AS d, TRUE AS b, DATE '2024-02-29' AS day, X'00ff' AS x, CAST('NaN' AS DOUBLE) AS f;
		SELECT i FROM generate_series(1, 2) AS g(i); SELECT 1 AS i WHERE FALSE`
	invoke(t.Context(), values, "sql", "--format", "csv").check(t, 0, `"s,t",e,n,d,b,day,x,f
"a,""b""","",,1.50,1,2024-02-29,0x00ff,NaN
i
1
2
i
`, "")
	invoke(t.Context(), values, "sql", "--format", "json").check(t, 0, `[
{"s,t":"a,\"b\"","e":"","n":null,"d":1.50,"b":true,"day":"2024-02-29","x":"AP8=","f":"NaN"}
]
[
{"i":1},
{"i":2}
]
[]
`, "")
	invoke(t.Context(), "", "sql", "-c", "SELECT 'ab' AS Word, 7 AS number UNION ALL SELECT NULL, 10 ORDER BY 2").check(t, 0, `┌──────┬────────┐
│ Word │ number │
├──────┼────────┤
│ ab   │      7 │
│ NULL │     10 │
└──────┴────────┘
`, "")
}

func TestFileStopsAtTheFirstError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "script.sql")
	script := "CREATE TABLE t AS SELECT ';' AS total;\nSELECT total FROM t;\nSELECT totl FROM t;\nSELECT 2;"
	if err := os.WriteFile(path, []byte(script), 0o666); err != nil {
		t.Fatal(err)
	}
	invoke(t.Context(), "", "sql", "-f", path, "--format=csv").check(t, 1, "total\n;\n", `Error: line 3, column 8: .*"total".*\n`)
}

func TestOnlyResultsGoToStandardOutput(t *testing.T) {
	invoke(t.Context(), "", "sql", "--format=csv", "--timer", "--set", "batch_size=9", "--set", "enable_seqscan=off",
		"-c", "DROP TABLE IF EXISTS t; SELECT @@batch_size AS n").
		check(t, 0, "n\n9\n", `Warning: .*enable_seqscan.*\nWarning: unknown table "t"\n(Time: [\d.]+ ms\n){2}`)
}

func TestBadCommandLines(t *testing.T) {
	for args, want := range map[string]string{
		"sql --format xml":      "table, csv or json",
		"sql --set batch_size":  "name=value",
		"sql --set batchsize=1": "batch_size",
		"sql --data-dir tables": "data directory",
		"sql -f absent.sql":     "absent.sql",
		"sql -f a -c b":         "command file",
		"tpch --sf -1":          "scale factor",
		"tpch --streams 0":      "--streams",
	} {
		invoke(t.Context(), "", strings.Fields(args)...).check(t, 1, "", "Error: .*"+want+".*\n")
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, cancel)
	invoke(ctx, "SELECT sleep(1000)", "sql", "--format=csv").check(t, 1, "", "Error: context canceled\n")
}

func TestShellGoesOnAfterErrors(t *testing.T) {
	var stdout, stderr strings.Builder
	c := &sqlCommand{format: "csv", cmd: &cobra.Command{}, out: bufio.NewWriter(&stdout)}
	c.cmd.SetContext(t.Context())
	c.cmd.SetIn(strings.NewReader("SELECT oops;\n\nSELECT ';\n' AS a,\n2 AS b;\nquit\nSELECT 3;\n"))
	c.cmd.SetErr(&stderr)
	err := c.withEngine(c.cmd, func(engine *spillway.Engine) error {
		c.session = engine.NewSession()
		return c.shell()
	})
	if err != nil {
		t.Fatal(err)
	}
	outcome{0, stdout.String(), stderr.String()}.check(t, 0, "a,b\n\";\n\",2\n", ".*\nspillway> Error: .*oops.*\n(spillway> ){2}( +-> ){2}spillway> ")
}

func TestTPCH(t *testing.T) {
	got := invoke(t.Context(), "", "tpch", "--sf", "0.01", "--streams", "2", "--set", "pipeline_dop=2")
	// Query 1 has a row for each of A/F, N/F, N/O and R/F.
	for pattern, want := range map[string]int{`^Loaded .* MB$`: 1, `^[12] +Q\d+ +\d+ +[\d.]+ ms$`: 44, ` Q1 +4 `: 2, ` total `: 1} {
		if n := len(regexp.MustCompile("(?m)"+pattern).FindAllString(got.stdout, -1)); n != want {
			t.Errorf("%d lines match %s, want %d", n, pattern, want)
		}
	}
	if got.status != 0 || got.stderr != "" || t.Failed() {
		t.Errorf("got %+v", got)
	}
}

func TestTPCHToParquet(t *testing.T) {
	dir := filepath.ToSlash(filepath.Join(t.TempDir(), "data"))
	if got := invoke(t.Context(), "", "tpch", "--sf", "0.01", "--parquet", dir); got.status != 0 {
		t.Fatalf("got %+v", got)
	}
	sql := fmt.Sprintf(`SELECT count(*) AS n FROM '%[1]s/orders.parquet' JOIN read_parquet('%[1]s/cust*') ON o_custkey = c_custkey`, dir)
	invoke(t.Context(), sql, "sql", "--format=csv").check(t, 0, "n\n15000\n", "")
}
