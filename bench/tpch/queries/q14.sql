-- TPC-H query 14: Promotion effect
{{- $date := .Month "1993-01" "1997-12" "1995-09"}}
SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
       / sum(l_extendedprice * (1 - l_discount)) AS promo_revenue
FROM lineitem, part
WHERE l_partkey = p_partkey
  AND l_shipdate >= DATE '{{$date}}'
  AND l_shipdate < DATE '{{$date}}' + INTERVAL '1' MONTH
