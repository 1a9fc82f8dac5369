-- TPC-H query 3: Shipping priority
{{- $date := printf "1995-03-%02d" (.Int 1 31 15)}}
SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue, o_orderdate, o_shippriority
FROM customer, orders, lineitem
WHERE c_mktsegment = '{{.One "segment" "BUILDING"}}'
  AND c_custkey = o_custkey
  AND l_orderkey = o_orderkey
  AND o_orderdate < DATE '{{$date}}'
  AND l_shipdate > DATE '{{$date}}'
GROUP BY l_orderkey, o_orderdate, o_shippriority
ORDER BY revenue DESC, o_orderdate
LIMIT 10
