// The MCP Apps handshake: JSON-RPC with the host that frames this page.
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  if (data.id === "hello" && data.result) {
    send({ method: "ui/notifications/initialized", params: {} });
    new ResizeObserver(() => {
      send({ method: "ui/notifications/size-changed", params: { height: document.body.scrollHeight } });
    }).observe(document.body);
  } else if (data.method === "ui/notifications/tool-result") {
    const main = document.querySelector("main");
    const body = data.params._meta?.["graphclue/case"];
    // The body was escaped by the server's template. Anything else, such as an error, is shown as text.
    if (body) main.innerHTML = body;
    else main.textContent = data.params.content?.[0]?.text ?? "";
    activate();
  } else if (data.method && "id" in data) {
    send({ id: data.id, result: {} }); // A ping, or notice of teardown.
  }
});

send({
  id: "hello",
  method: "ui/initialize",
  params: { protocolVersion: "2026-01-26", appInfo: { name: "graphclue", version: "1" }, appCapabilities: {} },
});
