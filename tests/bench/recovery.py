"""A recovery from a dump and a log: our script beside the server's own applier, which reads the log as a relay log.

At scale 100 the log has 60,000 transactions of sysbench's oltp_write_only, on four tables of 100,000 rows. The
server is MySQL 8.4 with flushing relaxed. Every result is checksummed.
"""
import shutil
import time

from corpus import servers

TUNING = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--innodb-buffer-pool-size=1G",
          "--innodb-redo-log-capacity=1G"]
CHECKSUMS = "CHECKSUM TABLE " + ", ".join(f"d.sbtest{number}" for number in range(1, 5))


class Race:
    """`keys` is one of sysbench's distributions. Makes dump.sql and log.bin in `folder`."""

    def __init__(self, folder, keys, scale):
        servers.run(servers.harness.SOURCE / "bootstrap", "--packages", "sysbench")
        self.folder, self.dump, self.log = folder, folder / "dump.sql", folder / "log.bin"
        with servers.Server("mysql84", *TUNING) as source:
            load = ["sysbench", "oltp_write_only", f"--mysql-socket={source.folder}/sock", "--mysql-user=root",
                    "--mysql-db=d", "--tables=4", f"--table-size={round(scale * 1000)}", "--threads=8", "--time=0",
                    f"--events={round(scale * 600)}", "--rand-seed=1"]
            servers.run(*load, "prepare")
            source.rotate()
            self.dump.write_bytes(source.dump("--set-gtid-purged=ON"))
            servers.run(*load, f"--rand-type={keys}", "run")
            shutil.copy(source.rotate(), self.log)
            self.gtids = "".join(row[0] for row in source.rows("SELECT @@gtid_executed"))
            self.expected = source.rows(CHECKSUMS)

    def time(self, recover, *options):
        with servers.Server("mysql84", *TUNING, "--server-id=2", "--skip-replica-start", *options) as target:
            target.replay(self.dump.read_bytes())
            start = time.perf_counter()
            recover(target)
            seconds = time.perf_counter() - start
            if target.rows(CHECKSUMS) != self.expected:
                raise servers.Failure("WRONG DATA")
            return seconds

    def applier_seconds(self, workers):
        relay = self.folder / f"relay{workers}"
        relay.mkdir()
        shutil.copy(self.log, relay / "r.000001")
        (relay / "r.index").write_text(f"{relay}/r.000001\n")
        apply = (f"CHANGE REPLICATION SOURCE TO SOURCE_HOST='127.0.0.1', RELAY_LOG_FILE='{relay}/r.000001', "
                 f"RELAY_LOG_POS=4; START REPLICA SQL_THREAD; DO WAIT_FOR_EXECUTED_GTID_SET('{self.gtids}', 600)")
        return self.time(lambda target: target.rows(apply), f"--relay-log={relay}/r",
                         f"--relay-log-index={relay}/r.index", f"--replica-parallel-workers={workers}")
