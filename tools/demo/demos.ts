import type { Model, ReplyCall } from '../../src/model.ts';
import { modelFollowing, type Steps } from './script.ts';
import { demoTools } from './tools.ts';

/** A question, and the options of an agent that answers it without a key. */
export type Demo = { question: string; model: Model; tools: typeof demoTools };

const call = (name: keyof typeof demoTools, args: object): ReplyCall => ({ name, args });
const demo = (question: string, script: () => Steps): Demo => ({
  question,
  model: modelFollowing(script),
  tools: demoTools,
});

const trip = demo(
  'I land in Beijing (北京) for a meeting. What is the weather, how long is the drive from Capital Airport to Guomao (国贸), and what will the taxi cost?',
  function* (): Steps {
    const [weather = {}, route = {}] = yield [
      call('get_weather', { city: '北京' }),
      call('get_route_duration', { from: 'Capital Airport', to: '国贸' }),
    ];
    const [fare = {}] = yield [call('estimate_taxi_fare', { km: route.km })];
    const advice = String(weather.sky).includes('rain') ? ', so take an umbrella' : '';
    return [
      `${weather.city} is ${weather.celsius} °C with ${weather.sky}${advice}.`,
      `The drive is ${route.km} km, takes ${route.minutes} minutes and costs about ¥${fare.yuan} by taxi.`,
    ].join('\n');
  },
);

const tokyo = demo('What is the temperature in Tokyo, in Fahrenheit?', function* (): Steps {
  const [{ city, celsius } = {}] = yield [call('get_weather', { city: 'Tokyo' })];
  const [{ fahrenheit } = {}] = yield [call('celsius_to_fahrenheit', { celsius })];
  return `It is ${celsius} °C in ${city}, which is ${fahrenheit} °F.`;
});

const colder = demo('Which is colder, Beijing or Shanghai?', function* (): Steps {
  const [first = {}] = yield [call('get_weather', { city: 'Beijing' })];
  const [second = {}] = yield [call('get_weather', { city: 'Shanghai' })];
  if (first.celsius === second.celsius) return `Neither: both are at ${first.celsius} °C.`;
  const [cold, warm] = Number(first.celsius) < Number(second.celsius) ? [first, second] : [second, first];
  return `${cold.city} is colder: ${cold.celsius} °C against ${warm.celsius} °C in ${warm.city}.`;
});

const shanghai = demo('What time is it in Shanghai (上海), and how is the weather?', function* (): Steps {
  const [clock = {}, weather = {}] = yield [call('get_time', { city: '上海' }), call('get_weather', { city: '上海' })];
  return `It is ${clock.time} in ${clock.city}, ${weather.celsius} °C and ${weather.sky}.`;
});

const stuck = demo('Keep checking the weather in Beijing until the rain stops.', function* (): Steps {
  while (true) {
    const [{ sky } = {}] = yield [call('get_weather', { city: 'Beijing' })];
    if (!String(sky).includes('rain')) return `The rain has stopped: it is ${sky}.`;
  }
});

/** The demos by name. */
export const demos: Map<string, Demo> = new Map(Object.entries({ trip, tokyo, colder, shanghai, stuck }));
