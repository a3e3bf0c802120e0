// A button that turns the camera or the microphone on and off.
import { button } from '../dom.js';
import { messageOf } from '../format.js';

/** @type {Record<string, string>} */
const REASONS = {
  NotAllowedError: "the browser has no permission. Allow it in this site's settings",
  NotFoundError: 'there is none',
  NotReadableError: 'another program may be using it',
};

/**
 * @param {'Camera' | 'Microphone'} name
 * @param {MediaStreamConstraints} constraints
 * @param {(stream: MediaStream, stopped: AbortSignal) => Promise<void>} use
 * @param {(error: Error) => void} fail
 */
export function createDeviceButton(name, constraints, use, fail) {
  /** @type {AbortController | undefined} */
  let running;
  const toggle = button(name, () => (running ? stop() : start()));
  toggle.ariaPressed = 'false';

  function stop() {
    running?.abort();
    running = undefined;
    toggle.ariaPressed = 'false';
  }

  async function start() {
    running = new AbortController();
    const { signal } = running;
    toggle.ariaPressed = 'true';
    try {
      if (!isSecureContext) throw new Error('the page must be served over HTTPS');
      const stream = await navigator.mediaDevices.getUserMedia(constraints);
      const [track] = stream.getTracks();
      if (signal.aborted) return track.stop();
      track.onended = stop;
      signal.addEventListener('abort', () => track.stop());
      await use(stream, signal);
    } catch (error) {
      if (signal.aborted) return;
      stop();
      const reason = REASONS[Object(error).name] ?? messageOf(error);
      fail(new Error(`Cannot use the ${name.toLowerCase()}: ${reason}.`));
    }
  }

  return { element: toggle, stop };
}
