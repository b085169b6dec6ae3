#!/bin/sh
# Creates Temporal's two databases, or migrates them to this image's version. Safe to repeat.
# The SQL_ variables say where PostgreSQL is.
set -eu

set_up() {
  export SQL_DATABASE="$1"
  temporal-sql-tool create
  temporal-sql-tool setup-schema -v 0.0
  temporal-sql-tool update-schema -d "/etc/temporal/schema/postgresql/v12/$2/versioned"
}

set_up temporal temporal
set_up temporal_visibility visibility
