"""A source with a backlog of transactions, and a target that is to catch up with it, both on loopback."""
import socket

from corpus import servers

TUNING = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--innodb-buffer-pool-size=1G",
          "--innodb-redo-log-capacity=1G", "--skip-replica-start", "--relay-log=relay",
          "--replica-parallel-workers=0"]  # On this load that is faster than the default of four.
CHECKSUMS = "CHECKSUM TABLE d.sbtest1, d.sbtest2, d.sbtest3, d.sbtest4"


class CatchUp:
    """The load is sysbench's oltp_write_only with skewed keys: 60,000 transactions at scale 100, on MySQL 8.4."""

    def __init__(self, stack, scale):
        servers.run(servers.harness.SOURCE / "bootstrap", "--packages", "sysbench")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.source = stack.enter_context(servers.Server("mysql84", f"--port={self.port}", *TUNING))
        self.target = stack.enter_context(servers.Server("mysql84", "--server-id=2", *TUNING))
        load = ["sysbench", "oltp_write_only", f"--mysql-socket={self.source.folder}/sock", "--mysql-user=root",
                "--mysql-db=d", "--tables=4", f"--table-size={int(1000 * scale)}", "--threads=8", "--time=0",
                f"--events={int(600 * scale)}", "--rand-seed=1", "--rand-type=special"]
        servers.run(*load, "prepare")
        self.source.rotate()
        self.dump = self.source.dump()
        self.log = self.source.rows("SHOW BINARY LOGS")[-1][0]
        servers.run(*load, "run")
        self.end = self.source.rows("SHOW BINARY LOGS")[-1][1]
        for server in self.source, self.target:
            (server.folder / "client.cnf").write_text(f"[client]\nsocket={server.folder}/sock\nuser=root\n")

    def reset(self):
        """Put the target back before the backlog. Returns the variables for a command."""
        self.target.rows("STOP REPLICA; RESET REPLICA ALL; DROP DATABASE IF EXISTS binlogconv")
        self.target.replay(self.dump)
        self.target.rows("RESET BINARY LOGS AND GTIDS")
        return {"BACKLOG": f"--source={self.source.folder}/client.cnf --target={self.target.folder}/client.cnf "
                           f"--from-log={self.log}",
                "REPLICA": " ".join(self.target.client()),
                "FOLLOW_BACKLOG": f"CHANGE REPLICATION SOURCE TO SOURCE_HOST='127.0.0.1', SOURCE_PORT={self.port},"
                                  f"SOURCE_USER='root', SOURCE_LOG_FILE='{self.log}', SOURCE_LOG_POS=4; START REPLICA;"
                                  f"DO SOURCE_POS_WAIT('{self.log}', {self.end})"}

    def check(self):
        if self.target.rows(CHECKSUMS) != self.source.rows(CHECKSUMS):
            raise servers.Failure("WRONG DATA: the target differs from the source")
