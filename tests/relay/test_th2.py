"""The th2 sink, with a real source and a real RabbitMQ."""
import base64
import json
import struct

from services import Database, Rabbit, RelayTest, servers
from soak import Soak, rows_after


def elements(data):
    """The (tag, content) pairs of th2's transport protocol."""
    while data:
        tag, size = struct.unpack_from("<BI", data)
        assert len(data) >= 5 + size
        yield tag, data[5:5 + size]
        data = data[5 + size:]


class ToRabbit(RelayTest):
    """The source's account has the grants that the listener's documents ask for."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.server.rows("SET sql_log_bin=0; REVOKE ALL ON *.* FROM relay@'127.0.0.1';"
                        "GRANT REPLICATION SLAVE ON *.* TO relay@'127.0.0.1'; GRANT SELECT ON d.* TO relay@'127.0.0.1'")
        cls.rabbit = Rabbit(cls.tls / "rabbit")
        cls.addClassCleanup(cls.rabbit.close)

    def setUp(self):
        super().setUp()
        self.server.rows("RESET BINARY LOGS AND GTIDS" if self.flavor in ("mysql84", "mysql9") else "RESET MASTER")
        self.queue = self.id().rpartition(".")[2]

    def configure(self):
        self.write("custom.json", json.dumps({
            "connection": {"Host": "127.0.0.1", "Port": self.server.port, "Username": "relay",
                           "Password": Database.PASSWORD}, "Schemas": {"d": ["items"]}, "Alias": "${TZ}-alias"}))
        self.write("box.json", '{"bookName": "book"}')
        self.write("rabbitMQ.json", json.dumps(
            {"host": "127.0.0.1", "port": str(self.rabbit.port), "vHost": "/", "username": "guest",
             "password": "guest"}))
        self.write("mq.json", json.dumps({"queues": {
            "out": {"name": self.queue, "exchange": "", "attributes": ["publish", "transport-group"]},
            "events": {"name": "events", "exchange": "", "attributes": ["publish", "event"]}}}))
        return ["-config-file-path", self.folder]

    def decode(self, batch):
        fields = dict(elements(dict(elements(batch))[50]))
        self.assertEqual((fields[101], fields[102]), (b"book", b"UTC-alias"))
        for _, group in elements(fields[51]):
            message = dict(elements(dict(elements(dict(elements(group))[41]))[20]))
            identity, words = dict(elements(message[10])), [word.decode() for _, word in elements(message[11])]
            self.assertEqual((identity[103], identity[104], message[12]), (b"UTC-alias", b"\1", b"json"))
            properties = dict(zip(words[::2], words[1::2]))
            self.assertEqual(set(properties), {"name", "pos", "seq", "timestamp"})
            yield struct.unpack("<q", identity[105])[0], properties, json.loads(message[21])

    def messages(self):
        return [message for batch in self.rabbit.take_all(self.queue.encode()) for message in self.decode(batch)]

    def test_starts_as_the_listener_does_and_waits_for_its_queue(self):
        self.server.execute("INSERT INTO items VALUES (1, 1, 'in the oldest log'); FLUSH BINARY LOGS")
        relay = self.relay(*self.configure()).start()
        relay.wait_for(lambda: "no queue is bound" in relay.said(), "the message to come back")
        self.assertEqual([body["Inserted"] for _, _, body in relay.wait_for(self.messages, "the first row")],
                         [[{"id": 1, "n": 1, "note": "in the oldest log"}]])

        # With no file for its state, it still knows its place when only the broker has gone.
        self.rabbit.control("close_all_connections", "a test")
        self.server.execute("CREATE TABLE copy LIKE items; ALTER TABLE copy ADD more INT FIRST;"
                            "RENAME TABLE items TO old, copy TO items; INSERT INTO items VALUES (3, 2, 2, 'new')")
        self.assertEqual([body["Inserted"] for _, _, body in relay.wait_for(self.messages, "the second row")],
                         [[{"more": 3, "id": 2, "n": 2, "note": "new"}]])

        self.rabbit.control("set_vm_memory_high_watermark", "0")
        self.server.execute("DELETE FROM items")
        relay.wait_for(lambda: "blocks all publishers" in relay.said(), "the block")
        self.rabbit.control("set_vm_memory_high_watermark", "0.4")
        self.assertEqual([body["Operation"] for _, _, body in relay.wait_for(self.messages, "the end")], ["DELETE"])

        # This message is larger than the buffers of the sockets.
        self.rabbit.control("set_vm_memory_high_watermark", "0")
        self.server.execute("DROP TABLE items; CREATE TABLE items (id INT, big LONGTEXT CHARSET utf8mb4);"
                            "INSERT INTO items (id, big) VALUES (1, REPEAT('x', 12e6))")
        relay.wait_for(lambda: relay.said().count("blocks all publishers") == 2, "the second block")
        relay.stop()
        self.rabbit.control("set_vm_memory_high_watermark", "0.4")
        self.catch_up(*self.configure())
        self.assertEqual(base64.b64decode(self.messages()[-1][2]["Inserted"][0]["big"]).count(b"x"), 12_000_000)

    def test_a_change_without_rows_is_not_dropped_unasked(self):
        self.assertEqual(self.messages(), [])
        self.server.execute("SET binlog_format=STATEMENT; INSERT INTO plain VALUES (1);"
                            "INSERT INTO items VALUES (1, 1, 'a'); SET binlog_format=ROW; DELETE FROM items")
        self.refuses("binlog_format=ROW.*--allow=lossy", *self.configure())
        self.catch_up(*self.configure(), "--allow=lossy")
        self.assertEqual([body["Operation"] for _, _, body in self.messages()], ["DELETE"])

    def test_soak(self):
        messages, soak = self.messages(), Soak(self)
        relay = self.relay(*self.configure(), f"--source={soak.login(self.server)}", f"--state={self.folder}/state")
        soak.run(relay, self.rabbit)
        relay.wait_for(lambda: messages.extend(self.messages()) or "the last" in str(messages[-1:]), "the last change")
        relay.stop()

        sequences = [sequence for sequence, _, _ in messages]
        self.assertEqual(sequences, sorted(set(sequences)))
        changes = [((properties["name"], int(properties["pos"])),
                    [(row, None) for row in body.get("Deleted", [])] + [(None, row) for row in body.get("Inserted", [])]
                    + [(pair["Before"], pair["After"]) for pair in body.get("Updated", [])])
                   for _, properties, body in messages]
        self.assertEqual(rows_after(changes), self.items())

    def test_bad_configurations_name_the_key(self):
        arguments = self.configure()
        self.write("mq.json", '{"queues": {}}')
        self.refuses("mq.json: queues: no pin", *arguments, status=2)
        self.write("custom.json", '{"Connection": {"Password": "s3cret" x}}')
        self.refuses("custom.json:1: bad JSON", *arguments, status=2)


if __name__ == "__main__":
    servers.main()
