import { shopAgent } from './shop.ts';

export default shopAgent(JSON.parse(process.env.SHOP));
