package session

import "math"

const (
	forClients       = "kept for MySQL clients"
	defaultCharset   = "utf8mb4"
	defaultCollation = "utf8mb4_bin"
)

var (
	positive        = integer(1, math.MaxInt32)
	isolationLevels = oneOf("READ-UNCOMMITTED", "READ-COMMITTED", "REPEATABLE-READ", "SERIALIZABLE")
)

var clientVariables = []*variable{
	{name: "auto_increment_increment", values: integer(1, 65535), initial: "1", text: forClients},
	{name: "character_set_client", values: anyText, initial: defaultCharset, text: forClients},
	{name: "character_set_connection", values: anyText, initial: defaultCharset, text: forClients},
	{name: "character_set_database", access: GlobalOnly, values: anyText, initial: defaultCharset, text: forClients},
	{name: "character_set_server", values: anyText, initial: defaultCharset, text: forClients},
	{
		name: "character_set_results", values: orUnset(oneOf("utf8mb4", "utf8mb3", "utf8")), initial: defaultCharset,
		text: "results are always UTF-8",
	},
	{name: "collation_connection", values: anyText, initial: defaultCollation, text: forClients},
	{name: "collation_database", values: anyText, initial: defaultCollation, text: forClients},
	{name: "collation_server", values: anyText, initial: defaultCollation, text: forClients},
	{name: "div_precision_increment", values: integer(0, 30), initial: "4", text: forClients},
	{name: "event_scheduler", values: anyText, initial: "OFF", text: forClients},
	{name: "interactive_timeout", values: positive, initial: "28800", text: forClients},
	{name: "language", access: GlobalOnly, values: anyText, initial: "english", text: forClients},
	{name: "license", access: ReadOnly, values: anyText, initial: "Apache License 2.0", text: "Spillway's license"},
	{name: "lower_case_table_names", access: ReadOnly, values: integer(0, 0), initial: "0", text: "table names keep their case"},
	{name: "net_buffer_length", values: size, initial: "16384", text: forClients},
	{name: "net_read_timeout", values: positive, initial: "60", text: forClients},
	{name: "net_write_timeout", values: positive, initial: "60", text: forClients},
	{name: "performance_schema", values: boolean, initial: "false", text: forClients},
	{name: "query_cache_size", access: GlobalOnly, values: size, initial: "0", text: forClients},
	{name: "query_cache_type", values: anyText, initial: "OFF", text: forClients},
	{name: "sql_auto_is_null", values: boolean, initial: "false", text: forClients},
	{name: "sql_safe_updates", values: boolean, initial: "false", text: forClients},
	{name: "tx_isolation", aliases: []string{"transaction_isolation"}, values: isolationLevels, initial: "REPEATABLE-READ", text: forClients},
	{name: "version", access: ReadOnly, values: anyText, initial: "8.0.33-Spillway", text: "the MySQL version that clients should expect"},
	{name: "version_comment", access: ReadOnly, values: anyText, initial: "Spillway", text: "the product's name"},
}
