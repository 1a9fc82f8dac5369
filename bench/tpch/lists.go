package tpch

import "strings"

// The lists of clauses 4.2.2.13 and 4.2.3, but for the grammar's.
var (
	regions = list("AFRICA, AMERICA, ASIA, EUROPE, MIDDLE EAST")
	nations = list(`ALGERIA, ARGENTINA, BRAZIL, CANADA, EGYPT, ETHIOPIA, FRANCE, GERMANY, INDIA, INDONESIA,
		IRAN, IRAQ, JAPAN, JORDAN, KENYA, MOROCCO, MOZAMBIQUE, PERU, CHINA, ROMANIA, SAUDI ARABIA, VIETNAM,
		RUSSIA, UNITED KINGDOM, UNITED STATES`)
	regionOfNation = []int64{0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2, 4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1}

	oneToFive     = list("1, 2, 3, 4, 5")
	manufacturers = product("", list("Manufacturer#"), oneToFive)
	brands        = product("", product("", list("Brand#"), oneToFive), oneToFive)

	finishes   = product(" ", list("STANDARD, SMALL, MEDIUM, LARGE, ECONOMY, PROMO"), list("ANODIZED, BURNISHED, PLATED, POLISHED, BRUSHED"))
	metals     = list("TIN, NICKEL, BRASS, STEEL, COPPER")
	partTypes  = product(" ", finishes, metals)
	containers = product(" ", list("SM, LG, MED, JUMBO, WRAP"), list("CASE, BOX, BAG, JAR, PKG, PACK, CAN, DRUM"))

	segments     = list("AUTOMOBILE, BUILDING, FURNITURE, MACHINERY, HOUSEHOLD")
	priorities   = list("1-URGENT, 2-HIGH, 3-MEDIUM, 4-NOT SPECIFIED, 5-LOW")
	instructions = list("DELIVER IN PERSON, COLLECT COD, NONE, TAKE BACK RETURN")
	shipModes    = list("REG AIR, AIR, RAIL, SHIP, TRUCK, MAIL, FOB")

	colors = list(`almond, antique, aquamarine, azure, beige, bisque, black, blanched, blue, blush, brown,
		burlywood, burnished, chartreuse, chiffon, chocolate, coral, cornflower, cornsilk, cream, cyan, dark,
		deep, dim, dodger, drab, firebrick, floral, forest, frosted, gainsboro, ghost, goldenrod, green, grey,
		honeydew, hot, indian, ivory, khaki, lace, lavender, lawn, lemon, light, lime, linen, magenta, maroon,
		medium, metallic, midnight, mint, misty, moccasin, navajo, navy, olive, orange, orchid, pale, papaya,
		peach, peru, pink, plum, powder, puff, purple, red, rose, rosy, royal, saddle, salmon, sandy, seashell,
		sienna, sky, slate, smoke, snow, spring, steel, tan, thistle, tomato, turquoise, violet, wheat, white,
		yellow`)
)

// list splits items at commas.
func list(items string) (out []string) {
	for item := range strings.SplitSeq(items, ",") {
		out = append(out, strings.TrimSpace(item))
	}
	return out
}

// product joins each head to each tail.
func product(separator string, heads, tails []string) (out []string) {
	for _, head := range heads {
		for _, tail := range tails {
			out = append(out, head+separator+tail)
		}
	}
	return out
}
