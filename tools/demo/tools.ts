import { z } from 'zod';
import { ToolError, tool } from '../../src/index.ts';

const CITIES = [
  { name: 'Beijing', aliases: ['北京'], celsius: 12, sky: 'light rain', timeZone: 'Asia/Shanghai' },
  { name: 'Shanghai', aliases: ['上海'], celsius: 18, sky: 'cloudy', timeZone: 'Asia/Shanghai' },
  { name: 'Tokyo', aliases: ['東京', '东京'], celsius: 18, sky: 'sunny', timeZone: 'Asia/Tokyo' },
];

/** Places along one road through Beijing, by their distance from the airport. */
const PLACES = [
  { name: 'Capital Airport', aliases: ['首都机场', '首都国际机场', 'Capital International Airport'], km: 0 },
  { name: 'Guomao', aliases: ['国贸'], km: 26 },
  { name: 'Beijing South Station', aliases: ['北京南站', 'Beijing South Railway Station'], km: 38 },
];

const NOW = new Date('2026-04-15T06:30:00Z');
const KM_PER_HOUR = 39;
const TAXI = { baseYuan: 13, baseKm: 3, yuanPerKm: 2.3 };

const round = (value: number): number => Math.round(value * 10) / 10;

/** Real models write "Tokyo, Japan" or "北京市", so a text need only hold a known name. */
function find<Row extends { name: string; aliases: string[] }>(rows: Row[], text: string): Row {
  const wanted = text.toLowerCase();
  const row = rows.find(({ name, aliases }) =>
    [name, ...aliases].some((known) => wanted.includes(known.toLowerCase())),
  );
  if (row) return row;
  throw new ToolError(`The demo has no data for "${text}". Choose from: ${rows.map(({ name }) => name).join(', ')}.`);
}

const oneOf = (rows: { name: string }[]) => z.string().describe(`One of: ${rows.map(({ name }) => name).join(', ')}`);

/** Tools that read fixed data, for the demos and for trying a model without writing an agent. */
export const demoTools = {
  get_weather: tool({
    description: 'The weather in a city. Fixed demo data.',
    input: z.object({ city: oneOf(CITIES) }),
    effect: 'read',
    run: ({ city }) => {
      const { name, celsius, sky } = find(CITIES, city);
      return { city: name, celsius, sky };
    },
  }),
  get_time: tool({
    description: 'The local time in a city. Fixed demo data.',
    input: z.object({ city: oneOf(CITIES) }),
    effect: 'read',
    run: ({ city }) => {
      const { name, timeZone } = find(CITIES, city);
      return { city: name, time: NOW.toLocaleTimeString('en-GB', { timeZone, timeStyle: 'short' }) };
    },
  }),
  get_route_duration: tool({
    description: 'The driving distance and time between two places in Beijing. Fixed demo data.',
    input: z.object({ from: oneOf(PLACES), to: oneOf(PLACES) }),
    effect: 'read',
    run: ({ from, to }) => {
      const km = Math.abs(find(PLACES, from).km - find(PLACES, to).km);
      return { km, minutes: Math.round((km / KM_PER_HOUR) * 60) };
    },
  }),
  estimate_taxi_fare: tool({
    description: 'The fare for a Beijing taxi ride of a given distance. Fixed demo rates.',
    input: z.object({ km: z.number().nonnegative() }),
    effect: 'read',
    run: ({ km }) => ({ yuan: Math.round(TAXI.baseYuan + Math.max(0, km - TAXI.baseKm) * TAXI.yuanPerKm) }),
  }),
  celsius_to_fahrenheit: tool({
    description: 'Converts a temperature from °C to °F.',
    input: z.object({ celsius: z.number() }),
    effect: 'read',
    run: ({ celsius }) => ({ fahrenheit: round(celsius * 1.8 + 32) }),
  }),
};
