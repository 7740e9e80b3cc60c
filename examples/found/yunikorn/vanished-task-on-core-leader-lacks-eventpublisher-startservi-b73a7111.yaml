# Hit rate and 95% interval (compose): 6/6, 100%, 61-100%.
version: 1
description: 'Shrunk from hunt-yunikorn. Shows vanished-task on core: leader lacks *(*EventPublisher).StartService*'
target: yunikorn
steps:
  - sleep: 1s
  - do: restart-services
