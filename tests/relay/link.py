"""A link on loopback between the relay and a server, which a test can watch and cut."""
import contextlib
import socket
import threading


class Link:
    """`sent` is all that clients have written. Set `port` to lead new connections to another server."""

    def __init__(self, port):
        self.port, self.sent, self.cuts, self.ends = port, b"", [], []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.own_port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def cut_after(self, *sizes):
        """Cut the next connections, each once the server has sent so many more bytes."""
        self.cuts += sizes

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
            threading.Thread(target=self.carry_up, args=[client, server], daemon=True).start()
            while data := server.recv(4096):
                if self.cuts:
                    self.cuts[0] -= len(data)
                    if self.cuts[0] <= 0:
                        client.sendall(data[:len(data) + self.cuts.pop(0)])
                        break
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)

    def carry_up(self, client, server):
        with contextlib.suppress(OSError):
            while data := client.recv(4096):
                self.sent += data
                server.sendall(data)
        with contextlib.suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)
