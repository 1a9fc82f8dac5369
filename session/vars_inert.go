package session

import "math"

// Why an inert variable does nothing.
const (
	noRoles   = "Spillway has no cluster roles"
	noViews   = "Spillway has no materialized views"
	noEngines = "Spillway has no other storage engines"
	noKeys    = "Spillway has no unique-key tables"
	noIndexes = "Spillway has no B-tree or bitmap indexes"
	noChoice  = "Spillway has no such choice to make"
)

var nonNegative = integer(0, math.MaxInt32)

var inertVariables = []*variable{
	{name: "forward_to_master", values: boolean, initial: "false", text: noRoles},
	{name: "prefer_compute_node", values: boolean, initial: "false", text: noRoles},
	{name: "use_compute_nodes", values: integer(-1, math.MaxInt32), initial: "-1", text: noRoles},
	{name: "resource_group", values: anyText, text: noRoles},
	{name: "read_preference", values: oneOf("leader", "follower", "follower_preferred"), initial: "leader", text: noRoles},
	{name: "activate_all_roles_on_login", access: GlobalOnly, values: boolean, initial: "false", text: noRoles},
	{name: "enable_fold_constant_by_be", values: boolean, initial: "false", text: noRoles},
	{name: "volatile_shipping_version", values: integer(0, 3), initial: "3", text: noRoles},
	{name: "enable_stream_concurrent_update", values: boolean, initial: "true", text: noRoles},
	{name: "enable_stream_recursive", values: boolean, initial: "true", text: noRoles},
	{name: "enable_fstream", values: boolean, initial: "false", text: noRoles},
	{name: "enable_hashfilter", values: boolean, initial: "true", text: noRoles},
	{name: "enable_hashfilter_test", values: boolean, initial: "false", text: noRoles},

	{name: "enable_materialized_view_union_rewrite", values: boolean, initial: "true", text: noViews},
	{name: "enable_rule_based_materialized_view_rewrite", values: boolean, initial: "true", text: noViews},
	{name: "nested_mv_rewrite_max_level", values: positive, initial: "3", text: noViews},
	{name: "use_v2_rollup", values: boolean, initial: "false", text: noViews},

	{name: "storage_engine", values: anyText, initial: "olap", text: noEngines},
	{name: "default_rowset_type", access: GlobalOnly, values: oneOf("alpha", "beta"), initial: "beta", text: noEngines},
	{name: "enable_iceberg_metadata_cache", values: boolean, initial: "true", text: noEngines},

	{name: "enable_unique_partial_update", values: boolean, initial: "true", text: noKeys},
	{name: "partial_update_enable_row_level_defaults", values: boolean, initial: "true", text: noKeys},
	{name: "staging_area_wait_mode", values: oneOf("no_wait", "wait_txn_visible"), initial: "no_wait", text: noKeys},
	{name: "enable_staging_area_for_write", values: boolean, initial: "false", text: noKeys},
	{name: "optimize_unique_table_write", values: boolean, initial: "false", text: noKeys},

	{name: "enable_bitmapscan", values: boolean, initial: "true", text: noIndexes},
	{name: "enable_seqscan", values: boolean, initial: "true", text: noIndexes},
	{name: "index_selectivity_cost", values: number(-1, 1), initial: "-1", text: noIndexes},
	{name: "index_cost_limit", values: nonNegative, initial: "4000", text: noIndexes},

	{name: "codegen_level", values: nonNegative, initial: "0", text: noChoice},
	{name: "enable_material", values: boolean, initial: "true", text: noChoice},
	{name: "enable_point_lookup_profile", values: boolean, initial: "false", text: noChoice},
	{name: "left_join_estimation_enhancement", values: boolean, initial: "false", text: noChoice},
	{name: "enable_change_hjcost", values: boolean, initial: "false", text: noChoice},
	{name: "prefer_hashjoin_path", values: boolean, initial: "true", text: noChoice},
	{name: "agg_redistribute_enhancement", values: boolean, initial: "false", text: noChoice},
	{name: "enable_expr_skew_optimization", values: boolean, initial: "true", text: noChoice},
	{name: "enable_value_redistribute", values: boolean, initial: "false", text: noChoice},
}
