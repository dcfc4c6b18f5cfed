#!/usr/bin/env bash
# Runs Apache Kafka as one KRaft node on loopback, in the foreground.
# Needs Maven, and Java 17 or later (Kafka's minimum; this project uses Java 25).
#
#   deploy/kafka.sh [PORT [DIRECTORY]]   PORT defaults to 9092; DIRECTORY persists the data
#   deploy/kafka.sh --fetch              only download the jars
#
# Environment variables: KAFKA_CONTROLLER_PORT (default PORT + 1), KAFKA_HEAP (default 512m) and
# KAFKA_PROPERTIES (lines appended to server.properties).
set -euo pipefail

exit_with_error() { echo "kafka.sh: $1" >&2; exit 1; }

pom_file="$(cd "$(dirname "$0")" && pwd)/kafka/pom.xml"
cache_directory="${XDG_CACHE_HOME:-$HOME/.cache}/livegist"
# Keyed by the checksum of pom.xml, so any edit to that file downloads the jars again.
jar_directory="$cache_directory/kafka-$(cksum <"$pom_file" | cut -d' ' -f1)"

command -v java >/dev/null || exit_with_error "Java 17 or later is needed"
if [ ! -d "$jar_directory" ]; then
  command -v mvn >/dev/null || exit_with_error "Maven (mvn) is needed to fetch Kafka"
  echo "kafka.sh: fetching Kafka into $jar_directory" >&2
  mkdir -p "$cache_directory"
  download_directory="$(mktemp -d "$jar_directory.XXXXXX")"
  trap 'rm -rf "$download_directory"' EXIT
  mvn -q -B -f "$pom_file" dependency:copy-dependencies \
    -DoutputDirectory="$download_directory" >&2
  [ -d "$jar_directory" ] || mv "$download_directory" "$jar_directory"
  rm -rf "$download_directory"
fi
[ "${1:-}" != --fetch ] || exit 0

port="${1:-9092}"
[[ "$port" =~ ^[0-9]+$ ]] || exit_with_error "usage: kafka.sh [PORT [DIRECTORY]]"
controller_port="${KAFKA_CONTROLLER_PORT:-$((port + 1))}"
data_directory="${2:-${XDG_DATA_HOME:-$HOME/.local/share}/livegist/kafka-$port}"
umask 077
mkdir -p "$data_directory"
cd "$data_directory"

cat >server.properties <<EOF
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$controller_port
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$controller_port
log.dirs=data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=4
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=33554432
${KAFKA_PROPERTIES:-}
EOF

java_command=(java "-Xmx${KAFKA_HEAP:-512m}" -XX:+UseSerialGC -XX:TieredStopAtLevel=1
  -cp "$jar_directory/*"
  -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -Dorg.slf4j.simpleLogger.showDateTime=true)
if [ ! -f data/meta.properties ]; then
  cluster_id="$(head -c 16 /dev/urandom | base64 | tr '+/' 'AB' | cut -c1-22)"
  "${java_command[@]}" kafka.tools.StorageTool format \
    --cluster-id "$cluster_id" --config server.properties >/dev/null
fi
echo "kafka.sh: starting on 127.0.0.1:$port, with its data in $PWD" >&2
exec "${java_command[@]}" kafka.Kafka server.properties
