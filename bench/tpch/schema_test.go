package tpch

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Days since 1970.
const (
	jan1st1992   = 8035
	june17th1995 = 9298
	aug2nd1998   = 10440
)

func histogram[T comparable](values []T) map[T]int {
	counts := map[T]int{}
	for _, v := range values {
		counts[v]++
	}
	return counts
}

// checkEven fails unless there are so many distinct values, as evenly spread as chance makes them.
func checkEven[T comparable](t *testing.T, name string, values []T, distinct int) {
	t.Helper()
	counts := histogram(values)
	if len(counts) != distinct {
		t.Errorf("%s has %d distinct values, want %d", name, len(counts), distinct)
		return
	}
	mean, chiSquared := float64(len(values))/float64(distinct), 0.0
	for _, n := range counts {
		chiSquared += (float64(n) - mean) * (float64(n) - mean) / mean
	}
	if freedom := float64(distinct - 1); chiSquared > freedom+6*math.Sqrt(2*freedom) {
		t.Errorf("%s is uneven: chi-squared is %.0f for %d values", name, chiSquared, distinct)
	}
}

func checkUniform(t *testing.T, name string, values []int64, lo, hi int64) {
	t.Helper()
	if least, most := slices.Min(values), slices.Max(values); least != lo || most != hi {
		t.Errorf("%s goes from %d to %d, want %d to %d", name, least, most, lo, hi)
	}
	checkEven(t, name, values, int(hi-lo+1))
}

func TestDistributions(t *testing.T) {
	d := readAll(t, 0.03)
	for name, r := range map[string][2]int64{
		"c_nationkey": {0, 24}, "p_size": {1, 50}, "o_orderdate": {jan1st1992, aug2nd1998}, "o_shippriority": {0, 0},
		"l_partkey": {1, 6000}, "l_suppkey": {1, 300}, "l_discount": {0, 10}, "l_tax": {0, 8},
	} {
		checkUniform(t, name, d.ints[name], r[0], r[1])
	}
	for name, distinct := range map[string]int{
		"c_mktsegment": 5, "p_mfgr": 5, "p_brand": 25, "p_type": 150, "p_container": 40,
		"o_orderpriority": 5, "o_clerk": 30, "l_shipinstruct": 4, "l_shipmode": 7,
	} {
		checkEven(t, name, d.strs[name], distinct)
	}
	for name, r := range map[string][2]int64{
		"c_address": {10, 40}, "c_comment": {29, 116}, "p_comment": {5, 22},
		"ps_comment": {49, 198}, "o_comment": {19, 78}, "l_comment": {10, 43},
	} {
		var lengths []int64
		for _, s := range d.strs[name] {
			lengths = append(lengths, int64(len(s)))
		}
		checkUniform(t, "the length of "+name, lengths, r[0], r[1])
	}
	checkEven(t, "l_quantity", d.ints["l_quantity"], 50)
	checkEven(t, "o_custkey", d.ints["o_custkey"], 3000)
	checkEven(t, "the words of p_name", strings.Fields(strings.Join(d.strs["p_name"], " ")), 92)

	var pairs [][2]int64
	for i, tax := range d.ints["l_tax"] {
		pairs = append(pairs, [2]int64{tax, d.ints["l_discount"][i]})
	}
	checkEven(t, "l_tax with l_discount", pairs, 9*11)

	// In DuckDB's data at scale factor 1 the share is 1.07%.
	if share := float64(matching(d.strs["o_comment"], "special.*requests")) / 45_000; share < 0.009 || share > 0.0125 {
		t.Errorf("query 13's pattern matches %.2f%% of orders", 100*share)
	}
}

func matching(values []string, pattern string) (n int) {
	re := regexp.MustCompile(pattern)
	for _, s := range values {
		if re.MatchString(s) {
			n++
		}
	}
	return n
}

func TestSupplierReviews(t *testing.T) {
	comments := newData().read(t, named(2, "supplier"), "s_comment").strs["s_comment"]
	for _, pattern := range []string{"Customer.*Complaints", "Customer.*Recommends"} {
		if n := matching(comments, pattern); n != 10 {
			t.Errorf("%d suppliers match %s at SF 2, want 10", n, pattern)
		}
	}
}

func TestNamesAndPhones(t *testing.T) {
	d := readAll(t, 0.005)
	for prefix, title := range map[string]string{"s_": "Supplier", "c_": "Customer"} {
		phones := d.strs[prefix+"phone"]
		if n := matching(phones, `^\d\d-[1-9]\d\d-[1-9]\d\d-[1-9]\d\d\d$`); n == 0 || n != len(phones) {
			t.Errorf("%d of %d phone numbers are well formed", n, len(phones))
		}
		for i, name := range d.strs[prefix+"name"] {
			if name != fmt.Sprintf("%s#%09d", title, i+1) || phones[i][:2] != fmt.Sprint(d.ints[prefix+"nationkey"][i]+10) {
				t.Fatalf("row %d is %s, with phone %s", i, name, phones[i])
			}
		}
	}
	for i, name := range d.strs["p_name"] {
		if words := strings.Split(name, " "); len(words) != 5 || len(histogram(words)) != 5 {
			t.Fatalf("a part is called %q", name)
		}
		if mfgr, brand := d.strs["p_mfgr"][i], d.strs["p_brand"][i]; mfgr != "Manufacturer#"+brand[len("Brand#"):][:1] {
			t.Fatalf("%s makes %s", mfgr, brand)
		}
	}
	if name, region := d.strs["n_name"][20], d.strs["r_name"][d.ints["n_regionkey"][20]]; name != "SAUDI ARABIA" || region != "MIDDLE EAST" {
		t.Errorf("nation 20 is %s, in %s", name, region)
	}
}

// The expected values are those of DuckDB's data.
func TestPartFormulas(t *testing.T) {
	d := newData().read(t, named(1, "part"), "p_retailprice").read(t, named(1, "partsupp"), "ps_suppkey")
	for part, want := range map[int][5]int64{
		1:       {901_00, 2, 2502, 5002, 7502},
		123_456: {1479_45, 3457, 5969, 8481, 993},
		200_000: {1100_00, 1, 2520, 5039, 7558},
	} {
		if got := d.ints["p_retailprice"][part-1]; got != want[0] {
			t.Errorf("part %d costs %d, want %d", part, got, want[0])
		}
		if got := d.ints["ps_suppkey"][4*(part-1):][:4]; !slices.Equal(got, want[1:]) {
			t.Errorf("part %d has suppliers %v, want %v", part, got, want[1:])
		}
	}
}

func TestLinesNameRowsOfPartsupp(t *testing.T) {
	for _, sf := range []float64{1e-9, 0.001, 0.0123} {
		tables := Tables(sf)
		d := newData().read(t, tables[5], "ps_partkey", "ps_suppkey").read(t, tables[7], "l_partkey", "l_suppkey")
		offers := map[[2]int64]bool{}
		for i, part := range d.ints["ps_partkey"] {
			offers[[2]int64{part, d.ints["ps_suppkey"][i]}] = true
		}
		if len(offers) != len(d.ints["ps_partkey"]) {
			t.Errorf("SF %v: a key of partsupp repeats", sf)
		}
		for i, part := range d.ints["l_partkey"] {
			if supplier := d.ints["l_suppkey"][i]; !offers[[2]int64{part, supplier}] {
				t.Fatalf("SF %v: supplier %d does not offer part %d", sf, supplier, part)
			}
		}
	}
}

func TestOrdersAgreeWithTheirLines(t *testing.T) {
	d := readAll(t, 0.01)
	var counts, toShip, toCommit, toReceive []int64
	var verdicts []string
	line, key, lineKeys := 0, int64(0), d.ints["l_orderkey"]
	for order, got := range d.ints["o_orderkey"] {
		if key++; key%32 == 8 {
			key += 24
		}
		if customer := d.ints["o_custkey"][order]; got != key || customer%3 == 0 {
			t.Fatalf("order %d has key %d and customer %d", key, got, customer)
		}
		ordered, first, total, status := d.ints["o_orderdate"][order], line, int64(0), ""
		for ; line < len(lineKeys) && lineKeys[line] == key; line++ {
			l := func(name string) int64 { return d.ints["l_"+name][line] }
			flag, lineStatus := d.strs["l_returnflag"][line], d.strs["l_linestatus"][line]
			if l("linenumber") != int64(line-first+1) ||
				100*l("extendedprice") != l("quantity")*d.ints["p_retailprice"][l("partkey")-1] ||
				(flag == "N") != (l("receiptdate") > june17th1995) ||
				(lineStatus == "O") != (l("shipdate") > june17th1995) {
				t.Fatalf("line %d of order %d breaks a rule", line-first+1, key)
			}
			if flag != "N" {
				verdicts = append(verdicts, flag)
			}
			toShip = append(toShip, l("shipdate")-ordered)
			toCommit = append(toCommit, l("commitdate")-ordered)
			toReceive = append(toReceive, l("receiptdate")-l("shipdate"))
			total += l("extendedprice") * (100 + l("tax")) * (100 - l("discount"))
			if status == "" {
				status = lineStatus
			} else if status != lineStatus {
				status = "P"
			}
		}
		counts = append(counts, int64(line-first))
		if got := d.ints["o_totalprice"][order]; math.Abs(float64(10_000*got-total)) > 5000 {
			t.Fatalf("order %d costs %d cents, and its lines %d millionths", key, got, total)
		}
		if got := d.strs["o_orderstatus"][order]; got != status {
			t.Fatalf("order %d has status %s, want %s", key, got, status)
		}
	}
	if line != len(lineKeys) {
		t.Errorf("%d lines have no order", len(lineKeys)-line)
	}
	checkUniform(t, "the lines of an order", counts, 1, 7)
	checkUniform(t, "the days to ship", toShip, 1, 121)
	checkUniform(t, "the days committed to", toCommit, 30, 90)
	checkUniform(t, "the days in transit", toReceive, 1, 30)
	checkEven(t, "the flags of received lines", verdicts, 2)
}
