#!/bin/busybox sh
# shellcheck shell=sh
# The guest's first process: runs /etc/command, and sends what it left over the console.
/bin/busybox --install -s /bin
export PATH=/product:/bin:/usr/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mkdir /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
chmod 1777 /tmp /share /dev/shm
find /share -type f -exec touch -d 2000-01-01 {} +
touch -d 2000-01-02 /etc/started

cd /share && su "$(cat /etc/user)" -c "PATH=$PATH sh /etc/command" </dev/null >/stdout 2>/stderr
echo $? >/status

cd / && dmesg -n 1
echo BEGIN
{ echo status stdout stderr | tr ' ' '\n' && find share ! -type d -newer /etc/started; } >/etc/changed
tar -c -T /etc/changed | base64
echo END
poweroff -f
