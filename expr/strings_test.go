package expr

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/spillway/spillway/vector"
)

func evalAll(t *testing.T, s scope, in *vector.Batch, texts ...string) []*vector.Vector {
	t.Helper()
	out, err := NewProjection(s.must(t, texts...), s, Env{Account: newAccount(t, 1<<30)}).Eval(in)
	if err != nil {
		t.Fatal(err)
	}
	return out.Cols
}

// The property test's strings are short, and few of its batches are all ASCII.
func TestLongStrings(t *testing.T) {
	r, s := rand.New(rand.NewPCG(1, 0)), newScope("s varchar")
	chars := func(s string, from, to int) string {
		runes := []rune(s)
		return string(runes[min(from, len(runes)):min(to, len(runes))])
	}
	likes := func(pattern string) func(string) any {
		return func(s string) any { return like([]datum{s, pattern}) }
	}
	models := map[string]func(s string) any{
		"(upper s)":               func(s string) any { return strings.ToUpper(s) },
		"(lower s)":               func(s string) any { return strings.ToLower(s) },
		"(concat s '-' s '')":     func(s string) any { return s + "-" + s },
		"(substring s 9 12)":      func(s string) any { return chars(s, 8, 20) },
		"(substring s 30)":        func(s string) any { return chars(s, 29, 1000) },
		"(left s 70)":             func(s string) any { return chars(s, 0, 70) },
		"(starts_with s 'a')":     func(s string) any { return strings.HasPrefix(s, "a") },
		"(ends_with s 'Z')":       func(s string) any { return strings.HasSuffix(s, "Z") },
		"(<= 'az' s)":             func(s string) any { return "az" <= s },
		"(like s 'a%z@%%A@%z')":   likes("a%z@%%A@%z"),
		"(like s '%aza%Z@%')":     likes("%aza%Z@%"),
		"(like s 'a%a')":          likes("a%a"),
		"(like s '%az_Z%`a%')":    likes("%az_Z%`a%"),
		"(like (left s 2) 'az')":  likes("az%"),
		"(like (left s 0) '')":    likes("%"),
		"(like (upper s) '%AZ@')": func(s string) any { return strings.HasSuffix(strings.ToUpper(s), "AZ@") },
	}
	for _, alphabet := range []string{"azAZ@[`{", "azazazazazazazazazazazazAZAZAZAZ@[`{é"} {
		letters := []rune(alphabet)
		v := textsOf(1000, func(int) string {
			word := make([]rune, r.IntN(1<<r.IntN(9)))
			for i := range word {
				word[i] = letters[r.IntN(len(letters))]
			}
			return string(word)
		})
		for text, model := range models {
			out := evalAll(t, s, batchOf(v), text)[0]
			for i := range v.Len {
				if got, want := datumOf(out.Value(i)), model(string(v.Str(i))); got != want {
					t.Fatalf("%s of %q is %v, want %v", text, v.Str(i), got, want)
				}
			}
		}
	}
}

func TestHashGoesByValue(t *testing.T) {
	const rows, distinct = 1000, 100
	s := newScope("s varchar", "i int")
	flat := textsOf(rows, func(i int) string { return rowText(i % distinct) })
	flat.Nulls = make(vector.Mask, vector.MaskWords(rows))
	flat.Nulls.Set(1)
	flat.Nulls.Set(2)
	for _, text := range []string{"(hash s)", "(hash s i null)"} {
		hashOf := map[string]int64{}
		seen := map[int64]bool{}
		for _, v := range []*vector.Vector{flat, encoded(flat)} {
			out := evalAll(t, s, batchOf(v, intsOf(intType, rows, func(int) int64 { return 7 })), text)[0]
			for i := range rows {
				key, hash := fmt.Sprint(v.Value(i)), out.Int(i)
				if known, ok := hashOf[key]; ok && known != hash || hash < 0 || out.Nulls.Has(i) {
					t.Fatalf("%s of %s is %s, and was %d", text, key, out.Value(i), known)
				}
				hashOf[key], seen[hash] = hash, true
			}
		}
		if len(seen) != distinct+1 {
			t.Errorf("%s has %d values for %d strings and NULL", text, len(seen), distinct)
		}
	}
}

func TestHugeDictionariesAreTabledOnlyWhereItPays(t *testing.T) {
	const entries = 2 * fewToSort
	s, account := newScope("s varchar"), newAccount(t, 1<<30)
	in := batchOf(encoded(textsOf(entries, rowText)))
	p := NewProjection(s.must(t, "(left s 2)", "(rpad s 600 'x')"), s, Env{Account: account})
	for pass := 1; pass <= rowsPerSorted; pass++ {
		out, err := p.Eval(in)
		if err != nil {
			t.Fatal(err)
		}
		if coded := out.Cols[0].Dict != nil; coded != (pass == rowsPerSorted) {
			t.Errorf("after %d rows an entry the result is coded: %v", pass, coded)
		}
		if out.Cols[1].Dict != nil {
			t.Errorf("a table of %d bytes was kept", 600*entries)
		}
	}
}
