"""Learn the client side of an h11 connection, from a factory and named calls."""

import h11

import blackbox_learn as bl

REQUEST = h11.Request(
    method="POST", target="/", headers=[("Host", "example.com"), ("Transfer-Encoding", "chunked")]
)
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"


def sending(event):
    def send(connection):
        connection.send(event)
        return "sent"

    return send


def receive(connection, data):
    """The events that the data leads to."""
    connection.receive_data(data)
    events = [connection.next_event()]
    while isinstance(events[-1], h11.Response | h11.EndOfMessage):
        events.append(connection.next_event())
    return events


def receive_response(connection):
    # Unread responses would pile up without end.
    return "buffer in use" if connection.trailing_data[0] else receive(connection, RESPONSE)


client = bl.adapters.Calls(
    lambda: h11.Connection(h11.CLIENT),
    {
        "send Request": sending(REQUEST),
        "send Data": sending(h11.Data(data=b"x")),
        "send EndOfMessage": sending(h11.EndOfMessage()),
        "send ConnectionClosed": sending(h11.ConnectionClosed()),
        "receive 200": receive_response,
        "receive EOF": (receive, b""),
        "next cycle": "start_next_cycle",
    },
)

if __name__ == "__main__":
    result = bl.learn(client)
    result.model.save("h11_client.json")
    print(result.summary())
