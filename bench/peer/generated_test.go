package main

import (
	"fmt"
	"testing"

	"github.com/spillway/spillway/bench/tpch"
	"github.com/spillway/spillway/internal/format/parquet"
)

func TestTPCHOnOurGeneratorsData(t *testing.T) {
	const scale = 0.03
	data := dataset(t.TempDir())
	for _, table := range tpch.Tables(scale) {
		if err := parquet.Write(t.Context(), data.parquet(table.Name), table); err != nil {
			t.Fatal(err)
		}
	}
	r := race{duck: opened(t, must(openDuckDB(t.Context(), data, true))(t)), ours: loadSpillway(t, data, false)}
	for _, seed := range []uint64{tpch.Validation, 1, 2} {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { checkAnswers(t, r, must(ownTPCHQueries(scale, seed))(t)) })
	}
}
