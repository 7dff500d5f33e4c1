// What a `subscriptions/listen` stream asks for, and the messages that it gets.
import type { Fields } from '../requests/request.js';
import { type Message, META } from './jsonrpc.js';

export const LISTS = ['tools', 'prompts', 'resources'];

export interface Filter extends Fields {
  resourceSubscriptions?: string[];
}

export function wants(filter: Filter, { method, params }: Message): boolean {
  if (method === 'notifications/resources/updated')
    return filter.resourceSubscriptions?.includes(params?.['uri'] as string) ?? false;
  return LISTS.some((list) => method === `notifications/${list}/list_changed` && filter[`${list}ListChanged`]);
}

export function withSubscriptionId(id: Message['id'], { method = '', params }: Message): Message {
  const _meta = { ...(params?.['_meta'] as Fields | undefined), [`${META}subscriptionId`]: id };
  return { jsonrpc: '2.0', method, params: { ...params, _meta } };
}

export function acknowledgement(id: Message['id'], notifications: Filter): Message {
  return withSubscriptionId(id, { method: 'notifications/subscriptions/acknowledged', params: { notifications } });
}

export function endOfStream(id: Message['id']): Fields {
  return { _meta: { [`${META}subscriptionId`]: id } };
}
