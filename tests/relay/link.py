"""A link on loopback between the relay and a server, which a test can watch and cut."""
import contextlib
import socket
import threading

DUMP_REQUESTS = b"\0\x12", b"\0\x1e"  # a packet's number, then COM_BINLOG_DUMP or COM_BINLOG_DUMP_GTID


class Link:
    """`sent` is all that clients have written. Set `port` to lead new connections to another server."""

    def __init__(self, port):
        self.port, self.sent, self.cuts, self.event_cuts, self.ends = port, b"", [], [], []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.own_port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def cut_after(self, *sizes):
        """Cut the next connections, each once the server has sent so many more bytes."""
        self.cuts += sizes

    def cut_at_events(self, *counts):
        """Cut the next streams of events, each after so many. The connections must be plain."""
        self.event_cuts += counts

    def cut(self):
        ends, self.ends = self.ends, []
        for end in ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut()

    def accept(self):
        with contextlib.suppress(OSError):
            while client := self.listener.accept()[0]:
                threading.Thread(target=self.serve, args=[client], daemon=True).start()

    def serve(self, client):
        with client, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as server:
            self.ends += client, server
            for end in client, server:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            streaming = threading.Event()
            threading.Thread(target=self.carry_up, args=[client, server, streaming], daemon=True).start()
            while data := server.recv(4096):
                if self.event_cuts and streaming.is_set():
                    self.carry_events(server, client, data, self.event_cuts.pop(0))
                    break
                if self.cuts:
                    self.cuts[0] -= len(data)
                    if self.cuts[0] <= 0:
                        client.sendall(data[:len(data) + self.cuts.pop(0)])
                        break
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)

    def carry_events(self, server, client, data, count):
        for _ in range(count):
            while len(data) < (size := 4 + int.from_bytes(data[:3], "little")):
                if not (more := server.recv(4096)):
                    return
                data += more
            client.sendall(data[:size])
            data = data[size:]

    def carry_up(self, client, server, streaming):
        with contextlib.suppress(OSError):
            while data := client.recv(4096):
                self.sent += data
                if data[3:5] in DUMP_REQUESTS:
                    streaming.set()
                server.sendall(data)
        with contextlib.suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)
