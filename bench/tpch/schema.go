package tpch

import (
	"fmt"
	"math"
	"sync"
)

// maxScale is the specification's largest scale factor.
const maxScale = 100_000

// CheckScale returns an error unless sf can be a scale factor.
func CheckScale(sf float64) error {
	if sf > 0 && sf <= maxScale {
		return nil
	}
	return fmt.Errorf("the scale factor must be above 0 and at most %d, not %v", maxScale, sf)
}

const suppliersPerPart = 4

// database holds what the tables of one scale factor share. Its methods declare
// them, as clause 4.2.3 does. Decimals are in hundredths.
type database struct {
	supplierCount, customerCount, partCount, orderCount, clerkCount int64

	linePart uniform
	strides  []int64 // see supplierOf
	prose    func() []byte
}

func newDatabase(sf float64) *database {
	scaled := func(rows float64) int64 { return max(1, int64(math.Round(rows*sf))) }
	db := &database{
		supplierCount: max(suppliersPerPart, scaled(10_000)),
		customerCount: scaled(150_000),
		partCount:     scaled(200_000),
		clerkCount:    scaled(1_000),
		prose:         sync.OnceValue(writeProse),
	}
	db.orderCount = 10 * db.customerCount
	db.linePart = newUniform("l_partkey", 1, db.partCount)
	db.strides = supplierStrides(db.partCount, db.supplierCount)
	return db
}

func (db *database) region() Table {
	count := int64(len(regions))
	return newTable("region", evenFamilies(count, 1),
		serial("r_regionkey", intType, 0, count),
		coded("r_name", regions, counter(0)).unique(),
		db.comment("r_comment", 31, 115),
	)
}

func (db *database) nation() Table {
	count := int64(len(nations))
	return newTable("nation", evenFamilies(count, 1),
		serial("n_nationkey", intType, 0, count),
		coded("n_name", nations, counter(0)).unique(),
		integers("n_regionkey", intType, between(0, int64(len(regions)-1)), func(dst, rows []int64) {
			for i, row := range rows {
				dst[i] = regionOfNation[row]
			}
		}),
		db.comment("n_comment", 31, 114),
	)
}

// party returns the columns with which both supplier and customer start.
func party(prefix, key, title string, count int64) []column {
	nation := newUniform(prefix+"nationkey", 0, int64(len(nations)-1))
	return []column{
		serial(prefix+key, bigintType, 1, count),
		numbered(prefix+"name", title, count, func(row int64) int64 { return row + 1 }).unique(),
		address(prefix + "address"),
		drawn(prefix+"nationkey", intType, nation),
		phone(prefix+"phone", nation),
		random(prefix+"acctbal", decimalType, -999_99, 9999_99),
	}
}

func (db *database) supplier() Table {
	return newTable("supplier", evenFamilies(db.supplierCount, 1), append(
		party("s_", "suppkey", "Supplier#", db.supplierCount),
		db.reviewedComment("s_comment", 25, 100),
	)...)
}

func (db *database) customer() Table {
	return newTable("customer", evenFamilies(db.customerCount, 1), append(
		party("c_", "custkey", "Customer#", db.customerCount),
		choice("c_mktsegment", segments),
		db.comment("c_comment", 29, 116),
	)...)
}

func (db *database) part() Table {
	brand := newUniform("p_brand", 0, int64(len(brands)-1))
	return newTable("part", evenFamilies(db.partCount, 1),
		serial("p_partkey", bigintType, 1, db.partCount),
		partName("p_name"),
		coded("p_mfgr", manufacturers, func(dst, rows []int64) {
			for i, row := range rows {
				dst[i] = brand.at(row) / int64(len(brands)/len(manufacturers))
			}
		}),
		coded("p_brand", brands, brand.fill),
		choice("p_type", partTypes),
		random("p_size", intType, 1, maxSize),
		choice("p_container", containers),
		integers("p_retailprice", decimalType, between(minPrice, maxPrice), func(dst, rows []int64) {
			for i, row := range rows {
				dst[i] = retailPrice(row + 1)
			}
		}),
		db.comment("p_comment", 5, 22),
	)
}

func (db *database) partsupp() Table {
	return newTable("partsupp", evenFamilies(db.partCount, suppliersPerPart),
		integers("ps_partkey", bigintType, between(1, db.partCount), func(dst, rows []int64) {
			for i, row := range rows {
				dst[i] = row/suppliersPerPart + 1
			}
		}).ascending(db.partCount),
		integers("ps_suppkey", bigintType, between(1, db.supplierCount), func(dst, rows []int64) {
			for i, row := range rows {
				dst[i] = db.supplierOf(row/suppliersPerPart+1, row%suppliersPerPart)
			}
		}),
		random("ps_availqty", bigintType, 1, 9999),
		random("ps_supplycost", decimalType, 1_00, 1000_00),
		db.comment("ps_comment", 49, 198),
	)
}

func (db *database) orders() Table {
	clerk := newUniform("o_clerk", 1, db.clerkCount)
	return newTable("orders", evenFamilies(db.orderCount, 1),
		db.orderKeys("o_orderkey", 0).unique(),
		db.buyers("o_custkey"),
		coded("o_orderstatus", statuses, fillOrderStatus),
		integers("o_totalprice", decimalType, between(0, maxTotalPrice), db.fillTotalPrice),
		drawn("o_orderdate", dateType, orderDate),
		choice("o_orderpriority", priorities),
		numbered("o_clerk", "Clerk#", db.clerkCount, clerk.at),
		random("o_shippriority", intType, 0, 0),
		db.comment("o_comment", 19, 78),
	)
}

func (db *database) lineitem() Table {
	shipDate := lineOrderDate.plus(shipDelay)
	commitDate := lineOrderDate.plus(newUniform("l_commitdate", 30, 90))
	receiptDate := shipDate.plus(newUniform("l_receiptdate", 1, 30))
	return newTable("lineitem", families{db.orderCount, (1 + maxLines) / 2, maxLines, appendLines},
		db.orderKeys("l_orderkey", lineBits),
		drawn("l_partkey", bigintType, db.linePart),
		integers("l_suppkey", bigintType, between(1, db.supplierCount), db.fillLineSupplier),
		integers("l_linenumber", bigintType, between(1, maxLines), fillLineNumber),
		quantities("l_quantity"),
		integers("l_extendedprice", decimalType, between(minPrice, maxQuantity*maxPrice), db.fillExtendedPrice),
		drawn("l_discount", decimalType, discount),
		drawn("l_tax", decimalType, tax),
		returnFlags("l_returnflag", receiptDate),
		lineStatuses("l_linestatus", shipDate),
		shipDate.column("l_shipdate"),
		commitDate.column("l_commitdate"),
		receiptDate.column("l_receiptdate"),
		choice("l_shipinstruct", instructions),
		choice("l_shipmode", shipModes),
		db.comment("l_comment", 10, 43),
	)
}

// Limits of a part's size and retail price.
const (
	maxSize  = 50
	minPrice = 900_00
	maxPrice = minPrice + 200_00 + 999_00
)

func retailPrice(part int64) int64 { return minPrice + part/10%20_001 + 100*(part%1000) }

// supplierOf returns the key of a part's ith supplier.
func (db *database) supplierOf(part, i int64) int64 {
	return (part+i*db.strides[(part-1)/db.supplierCount])%db.supplierCount + 1
}

// supplierStrides returns the distance between a part's suppliers, for each run
// of as many parts as there are suppliers. Below about 230 suppliers the
// specification's distance can lead back to the same one; there it becomes 1, so
// that partsupp keeps its primary key.
func supplierStrides(parts, suppliers int64) []int64 {
	strides := make([]int64, (parts-1)/suppliers+1)
	for run := range strides {
		stride := suppliers/suppliersPerPart + int64(run)
		if 2*stride%suppliers == 0 || 3*stride%suppliers == 0 {
			stride = 1
		}
		strides[run] = stride
	}
	return strides
}
