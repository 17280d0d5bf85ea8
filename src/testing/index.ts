export { type Script, scriptedModel } from './scripted-model.ts';
export { type StoreCheck, storeContract } from './store-contract.ts';
