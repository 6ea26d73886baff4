# Configurations, and the settings that each gives to a destination, as `ssh -G` prints them.
# The tests here hold our reader to these, and test/gitservers holds OpenSSH to them.
# $HOME stands for a folder that has the files below.
files:
  .ssh/extra/a.conf: |
    Port 2207
    Host other
      Port 1
cases:
  - config: |
      Host a* !al
        HostName=real.test # comment
        Port = 2201
        User "first"
      Host *
        User second
        IdentityFile "/keys/with space"
      Host *
        User git
        IdentityFile /keys/last
    settings:
      alias: [user first, hostname real.test, port 2201, identityfile /keys/with space, identityfile /keys/last]
      bot@alias: [user bot, hostname real.test, port 2201, identityfile /keys/with space, identityfile /keys/last]
  - config: |
      Host alias
       HostName %h.test
      Match host alias.test
       Port 2202
      Match host alias
       User wrong
      Host *
        User git
        IdentityFile /keys/last
    settings:
      alias: [user git, hostname alias.test, port 2202, identityfile /keys/last]
      bot@alias: [user bot, hostname alias.test, port 2202, identityfile /keys/last]
  - config: |
      Host alias
       HostName real.test
      Match originalhost other,ALIAS host *.test
       Port 2203
       HostKeyAlias shared
      Host *
        User git
        IdentityFile /keys/last
    settings:
      alias: [user git, hostname real.test, port 2203, hostkeyalias shared, identityfile /keys/last]
      bot@alias: [user bot, hostname real.test, port 2203, hostkeyalias shared, identityfile /keys/last]
  - config: |
      Match user bot
       Port 2204
       IdentityFile /keys/bot
      Match !user bot
       Port 2205
      Match all
       IdentityFile /keys/all
      Host *
        User git
        IdentityFile /keys/last
    settings:
      alias: [user git, hostname alias, port 2205, identityfile /keys/all, identityfile /keys/last]
      bot@alias: [user bot, hostname alias, port 2204, identityfile /keys/bot, identityfile /keys/all, identityfile /keys/last]
  - config: |
      Match final host real.test
       Port 2206
      Host real.test
       HostKeyAlias second-pass
      Host alias
       HostName real.test
      Host *
        User git
        IdentityFile /keys/last
    settings:
      alias: [user git, hostname real.test, port 2206, hostkeyalias second-pass, identityfile /keys/last]
      bot@alias: [user bot, hostname real.test, port 2206, hostkeyalias second-pass, identityfile /keys/last]
  - config: |
      Host alias
       Include $HOME/.ssh/extra/*.conf
       HostKeyAlias after-include
      Host *
        User git
        IdentityFile /keys/last
    settings:
      alias: [user git, hostname alias, port 2207, hostkeyalias after-include, identityfile /keys/last]
      bot@alias: [user bot, hostname alias, port 2207, hostkeyalias after-include, identityfile /keys/last]
  - config: |
      Match canonical all
       Port 1
      Match host=alias
       Port 2208
      Host *
        User git
        IdentityFile /keys/last
    settings:
      alias: [user git, hostname alias, port 2208, identityfile /keys/last]
      bot@alias: [user bot, hostname alias, port 2208, identityfile /keys/last]
  - config: |
      Match exec true
       ForwardAgent yes
      Match host other exec true
       Port 1
      Host alias
       Port 2209
      Host *
        User git
        IdentityFile /keys/last
    settings:
      alias: [user git, hostname alias, port 2209, identityfile /keys/last]
      bot@alias: [user bot, hostname alias, port 2209, identityfile /keys/last]
