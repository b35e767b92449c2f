// Reads what wire.py writes.
import { element } from "./dom.js";

let halves; // the value of each float16, by its bits

function widen(bits) {
  halves ??= new Float32Array(1 << 16).map((_, half) => {
    const exponent = (half >> 10) & 31, fraction = (half & 1023) / 1024;
    const size = (exponent ? 1 + fraction : 2 * fraction) * (1 << exponent) / 2 ** 15;
    return (half >> 15 ? -1 : 1) * (exponent < 31 ? size : fraction ? NaN : Infinity);
  });
  const data = new Float32Array(bits.length);
  for (let i = 0; i < bits.length; i++) data[i] = halves[bits[i]];
  return data;
}

function decodeArray({ $array, offset, shape }, buffer) {
  const length = shape.reduce((a, b) => a * b, 1);
  if ($array === "float16") return { data: widen(new Uint16Array(buffer, offset, length)), shape };
  const Type = globalThis[`${$array[0].toUpperCase()}${$array.slice(1)}Array`];
  return { data: new Type(buffer, offset, length), shape };
}

/** Decode a packed value. Each numpy array becomes `{data, shape}`, with `data` a flat typed array. */
export async function unpack(blob) {
  const text = atob(blob);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = await new Response(stream).arrayBuffer();
  const end = 4 + new DataView(bytes).getUint32(0, true);
  const arrays = bytes.slice(end);
  const json = new TextDecoder().decode(bytes.slice(4, end));
  return JSON.parse(json, (_, value) => value?.$array ? decodeArray(value, arrays) : value);
}

/** The rows of a two-dimensional array, as views of it. */
export function rows({ data, shape: [height, width] }) {
  return Array.from({ length: height }, (_, i) => data.subarray(i * width, (i + 1) * width));
}

const home = globalThis.document?.currentScript?.src;
const loaded = new Map();

/** The data with this name. Unless the page holds it, a script tag fetches it, which works from a file too. */
export function load(name) {
  if (!loaded.has(name)) {
    const arrived = globalThis.alpineData?.[name] ? Promise.resolve() : new Promise((onload, reject) => {
      const onerror = () => {
        loaded.delete(name);
        reject(new Error("its data could not be loaded"));
      };
      document.head.append(element("script", { src: new URL(`data/${name}.js`, home), onload, onerror }));
    });
    loaded.set(name, arrived.then(() => unpack(globalThis.alpineData[name])));
  }
  return loaded.get(name);
}
