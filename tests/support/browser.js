// Runs ahead of the page's own code: a simulated gamepad, and a tap on the WebSocket.

window.rig = {
  sent: [],
  detach: false,
  amend: (notice) => notice, // a notice that this turns to null is lost
  pad: null,
  plug(mapping = "standard") {
    const buttons = Array.from({ length: 17 }, () => ({ pressed: false }));
    rig.pad = { index: 0, connected: true, mapping, axes: [0, 0, 0, 0], buttons };
  },
  looks: 0,
  /** Resolves once the page has seen it. */
  async set(button, pressed) {
    rig.pad.buttons[button].pressed = pressed;
    for (const before = rig.looks; rig.looks === before;) await new Promise((resolve) => setTimeout(resolve, 10));
  },
};

navigator.getGamepads = () => {
  rig.looks++;
  return [rig.pad];
};

window.WebSocket = class extends WebSocket {
  send(text) {
    const command = JSON.parse(text);
    rig.sent.push(command);
    super.send(JSON.stringify(rig.detach && command.type === "drive" ? { ...command, detach: true } : command));
  }

  set onmessage(listener) {
    super.onmessage = (message) => {
      const notice = rig.amend(JSON.parse(message.data));
      if (notice) listener?.({ data: JSON.stringify(notice) });
    };
  }
};
